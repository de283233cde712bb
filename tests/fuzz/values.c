/* values.c - the parsers of single values. */
#include <math.h>
#include <stdio.h>

#include "agent/procs.h"
#include "base/calendar.h"
#include "base/date.h"
#include "base/hostlist.h"
#include "fuzz.h"
#include "model/config_prices.h"
#include "model/power_settings.h"
#include "scheduler/slurm_gres.h"
#include "server/wish.h"
#include "telemetry/legend.h"
#include "telemetry/path.h"
#include "telemetry/reader.h"
#include "telemetry/scrape.h"

void fuzz_date(struct text input)
{
    struct date date, again;
    struct span span;
    struct zone zone;
    struct error err = {""}, zone_err = {""};
    int64_t time_ms;
    for (enum date_order order = DATE_ORDER_UNKNOWN; order <= DATE_MONTH_FIRST; order++) {
        stamp_parse(input, order, &date);
        /* A zone may move a time out of the years that are read. */
        if (date_parse(input, order, &date) && date.has_day &&
            date_parse(text_of(instant_rfc3339(date.ms).text), order, &again))
            assert(instant_floor(again.ms, SECOND_MS) == instant_floor(date.ms, SECOND_MS));
    }
    fuzz_succeeded(date_read_moment(input, fuzz_zone(input), &time_ms, &err), &err);
    if (calendar_parse(fuzz_zone(input), input, &span))
        assert(span.from_ms < span.to_ms);
    char *text = fuzz_string(input);
    fuzz_succeeded(zone_read(&zone, text, &zone_err), &zone_err);
    free(text);
}

static void read_settings_values(const char *text)
{
    static value_parser *const parsers[] = {
        value_duration, value_slot,       value_price,          value_pue,    value_percent,
        value_watts,    value_whole,      value_switch,         value_amount, value_currency,
        value_class,    config_parse_day, power_parse_kilowatts};
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        max_align_t value;
        struct error err = {""};
        fuzz_succeeded(parsers[i](text, &value, &err), &err);
    }
}

void fuzz_number(struct text input)
{
    struct number n;
    int64_t whole;
    for (enum decimal_mark mark = MARK_POINT; mark <= MARK_THOUSANDS; mark++) {
        struct text rest = input;
        bool is_taken = number_take(&rest, mark, &n);
        assert(is_taken == (rest.length < input.length));
        if (is_taken && number_fixed(n, 3, &whole))
            assert(fabs(number_value(n) * 1000 - (double)whole) <= 1 + fabs((double)whole) * 1e-9);
        unit_find(rest);
    }
    if (number_parse_whole(input, INT32_MAX, &whole))
        assert(whole >= 0 && whole <= INT32_MAX);
    if (duration_parse(input, &whole))
        assert(whole >= 0 && whole < TIME_NEVER && duration_phrase(whole).text[0]);
    char *text = fuzz_string(input);
    read_settings_values(text);
    free(text);
}

void fuzz_hostlist(struct text input)
{
    string_list hosts = {0}, urls = {0};
    struct error err = {""}, url_err = {""};
    char *text = fuzz_string(input);
    if (fuzz_succeeded(hostlist_expand(input, &hosts, &err), &err))
        assert(hosts.count <= LIMIT_HOSTS);
    for (size_t i = 0; i < hosts.count; i++)
        assert(strlen(hosts.items[i]) <= LIMIT_HOST_BYTES);
    fuzz_succeeded(scrape_expand(text, &urls, &url_err), &url_err);
    free(text);
    string_list_release(&hosts);
    string_list_release(&urls);
}

static void check_gpus(struct slurm_gpus gpus)
{
    assert(gpus.total >= 0 && gpus.kind_count <= SLURM_MOST_KINDS);
    for (int i = 0; i < gpus.kind_count; i++)
        assert(gpus.kinds[i].count >= 0 && gpus.kinds[i].sharers >= 0);
}

void fuzz_gres(struct text input)
{
    check_gpus(slurm_gpus_parse(input));
    check_gpus(slurm_gpus_times(slurm_gpus_parse(input), LIMIT_HOSTS));
    check_gpus(slurm_gpus_of_command(input, 0, 0));
    check_gpus(slurm_gpus_of_command(input, LIMIT_HOSTS, 16));
    assert(slurm_tres_value(input, "cpu").length <= input.length);
}

/* Of files, one to a line; and of columns and charts' series. */
void fuzz_names(struct text input)
{
    string_list paths = {0};
    struct date date;
    for (struct text rest = input; rest.length;)
        ARRAY_PUSH(paths, fuzz_string(text_cut(&rest, '\n')));
    for (size_t i = 0; i < paths.count; i++)
        path_time(paths.items[i], &date);
    if (paths.count) {
        string_list origins = path_origins(&paths, input.length % 2);
        assert(origins.count == paths.count);
        string_list_release(&origins);
    }
    string_list_release(&paths);

    char *text = fuzz_string(input);
    struct column_choice choice;
    struct error err = {""};
    struct field field = field_find(input, (struct unit){0});
    struct record labels = {0};
    fuzz_succeeded(field_parse_choice(text, &choice, &err), &err);
    legend_read(input, (struct unit){0}, &field, &labels);
    record_release(&labels);
    free(text);
}

/* The body of a request to the API, as JSON and as a form. */
void fuzz_request(struct text input)
{
    static const char keys[] = "kind|team|reason|note|workload|order|amount|for|until|page";
    for (int is_form = 0; is_form < 2; is_form++) {
        struct request r = {.body = input};
        struct wish wish;
        int status = (is_form ? wish_read_form : wish_read_json)(&r, keys, &wish);
        assert(status ? status == 400 && r.err.text[0] : !strpbrk(wish.reason, "\r\n\033"));
    }
}

/* As a process's control groups, its command line, and its line of /proc/PID/stat. */
void fuzz_process(struct text input)
{
    struct cgroup group = cgroup_parse(input);
    assert(memchr(group.id, 0, sizeof group.id) && group.user >= 0);
    struct program program = role_find(input, input.length % 2 ? "python3" : "");
    assert(memchr(program.command, 0, sizeof program.command) &&
           memchr(program.job, 0, sizeof program.job));
    struct host_path path;
    struct proc_stat stat;
    snprintf(path.text, sizeof path.text, "%s", fuzz_write(0, input));
    if (proc_read_stat(path, &stat))
        assert(stat.cpu >= 0 && stat.faults >= 0 && stat.start >= 0);
}
