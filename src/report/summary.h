/* summary.h - the audit's headline and assumptions, in words that every report shares. */
#ifndef GPUREAP_REPORT_SUMMARY_H
#define GPUREAP_REPORT_SUMMARY_H

#include "model/audit.h"

static inline double hours_of(int64_t gpu_ms)
{
    return (double)gpu_ms / (double)HOUR_MS;
}

static inline double kwh_of(int64_t energy_mj)
{
    return (double)energy_mj / (double)MILLIJOULES_PER_KWH;
}

/* The share of the GPU time with a known verdict that was wasted, from 0 to 1; NaN if none. */
double summary_share_wasted(const struct audit *a);

/* The first line is the headline, and the rest qualify it. Nothing is escaped yet. */
string_list summary_headline(const struct audit *a);
/* How much of what schedulers gave out was linked to GPUs; NULL if they gave out none. The caller
 * frees it. */
char *summary_links(const struct audit *a);
/* Of that time, from 0 to 1; NaN if there is none. */
double summary_share_linked(const struct audit *a, bool certainly);
struct cost summary_waste_of_kind(const struct audit *a, const char *kind, size_t *findings);
/* The zombies' GPU time during which other work waited. */
int64_t summary_waited_ms(const struct audit *a);
/* Of all the workload's time that has a verdict, at the prices at the end. It has no energy. */
struct cost summary_held_cost(const struct audit *a, const struct workload *w);
/* "32.5 GPU-hours, $97.50". The caller frees it. */
char *summary_cost(const struct audit *a, const struct cost *c);
/* The prices that were assumed, in a sentence. The caller frees it. */
char *summary_prices(const struct audit *a);

/* One device of each model, by name; a device with no model stands for all such. Free the items. */
typedef ARRAY(const struct device *) device_list;
device_list summary_models(const struct audit *a);

/* A device's figures as table cells, in the order of summary_device_heads; "-" if not known. */
enum { DEVICE_CELLS = 5 };
void summary_device_heads(const struct audit *a, const char *heads[DEVICE_CELLS]);
void summary_device_cells(const struct audit *a, const struct device *d,
                          struct phrase cells[DEVICE_CELLS]);

#endif
