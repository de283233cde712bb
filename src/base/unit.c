#include "base/unit.h"

#include "base/alloc.h"

#define MIB (1024.0 * 1024.0)

/* nvidia-smi dmon puts "GPM:" before the units of its --gpm-metrics. */
static const struct {
    const char *names;
    struct unit unit;
} units[] = {
    {"%|pct|percent|percentage|GPM:%", {DIMENSION_SHARE, PERCENT}},
    {"MiB|MB", {DIMENSION_SIZE, 1}},
    {"W|watt|watts", {DIMENSION_POWER, WATT}},
    {"MHz", {DIMENSION_FREQUENCY, 1}},
    {"ratio|fraction", {DIMENSION_SHARE, 100 * PERCENT}},
    {"B|byte|bytes", {DIMENSION_SIZE, 1 / MIB}},
    {"KiB|kB", {DIMENSION_SIZE, 1 / 1024.0}},
    {"GiB|GB", {DIMENSION_SIZE, 1024}},
    {"mW|milliwatts", {DIMENSION_POWER, 1}},
    {"uW|\xC2\xB5W", {DIMENSION_POWER, 1e-3}},
    {"kW", {DIMENSION_POWER, 1e6}},
    {"Hz|hertz", {DIMENSION_FREQUENCY, 1e-6}},
    {"GHz", {DIMENSION_FREQUENCY, 1e3}},
    {"B/s", {DIMENSION_RATE, 1e-3}},
    {"kB/s|KiB/s", {DIMENSION_RATE, 1}},
    {"MB/s|MiB/s|GPM:MiB/s", {DIMENSION_RATE, 1e3}},
    {"GB/s|GiB/s", {DIMENSION_RATE, 1e6}},
    {"uJ|\xC2\xB5J", {DIMENSION_ENERGY, 1e-3}},
    {"mJ", {DIMENSION_ENERGY, 1}},
    {"J|joules", {DIMENSION_ENERGY, 1e3}},
    {"Wh", {DIMENSION_ENERGY, 3.6e6}},
    {"kWh", {DIMENSION_ENERGY, 3.6e9}},
};

struct unit unit_find(struct text name)
{
    for (size_t i = 0; name.length && i < COUNT_OF(units); i++)
        if (text_is_any(name, units[i].names))
            return units[i].unit;
    return (struct unit){0};
}
