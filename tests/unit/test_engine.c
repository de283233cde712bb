/* The engine against a plain sum over its samples, in any order and under any memory budget. */
#include "unit.h"

#include <math.h>

#include "base/random.h"
#include "engine/engine.h"
#include "engine/folder.h"
#include "engine/slicer.h"
#include "report/report.h"

enum { GPUS = 3, STEPS = 3000, BATCH = 50, BATCHES = STEPS / BATCH };

struct samples {
    int64_t time_ms[STEPS], util[STEPS], power[STEPS];
};

static void make_samples(struct samples *s, uint64_t *seed)
{
    int64_t now_ms = 50 * YEAR_MS, level = 0;
    for (int i = 0; i < STEPS; i++) {
        level = random_between(seed, 0, 300) ? level : random_between(seed, 0, 1);
        s->time_ms[i] = now_ms += random_between(seed, 1, MINUTE_MS);
        s->util[i] = level * random_between(seed, 30, 100) * PERCENT;
        s->power[i] = random_between(seed, 60000, 250000);
    }
}

static void feed(struct sink *sink, const struct samples *s, int gpu, int batch)
{
    struct error err = {""};
    struct labels labels = {0};
    labels.of[LABEL_POD] = labels.of[LABEL_UUID] = (struct text){&"abc"[gpu], 1};
    int handle = sink->series(sink, &labels, SIGNAL_BIT(UTIL) | SIGNAL_BIT(POWER), &err);
    for (int i = batch * BATCH; i < (batch + 1) * BATCH; i++)
        sink->add(sink, (int64_t[]){handle, s->time_ms[i], s->util[i], s->power[i]}, 4);
    assert_int_equal(sink->commit(sink, &err), 0);
    assert_int_equal(sink->settle(sink, &err), 0);
}

static void check_device(const struct device *d, const struct samples *s)
{
    double energy_mj = 0, util_area = 0;
    for (int i = 1; i < STEPS; i++) {
        energy_mj += (double)(s->power[i - 1] * (s->time_ms[i] - s->time_ms[i - 1])) / 1000;
        util_area += (double)(s->util[i - 1] * (s->time_ms[i] - s->time_ms[i - 1]));
    }
    int64_t span_ms = s->time_ms[STEPS - 1] - s->time_ms[0];
    assert_int_equal(d->usage.gpu_ms, span_ms);
    assert_true(fabs((double)d->usage.energy_mj / energy_mj - 1) < 1e-5);
    assert_true(fabs(device_mean_util(d) - util_area / (double)span_ms / PERCENT) < 0.005);
}

/* The audit as JSON, which the caller frees. A seed of 0 keeps the batches in order. */
static char *audit_of(const struct samples *fleet, int64_t slot_ms, size_t budget_bytes,
                      uint64_t seed)
{
    int order[GPUS * BATCHES];
    for (int i = 0; i < GPUS * BATCHES; i++) {
        int other = seed ? (int)random_between(&seed, 0, i) : i;
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    struct settings settings;
    struct audit audit = {0};
    settings_init(&settings);
    settings.slot_ms = slot_ms;
    settings.default_class = CLASS_TRAINING;
    struct engine *e = engine_create(
        &settings,
        &(struct engine_options){
            .threads = 2, .budget_bytes = budget_bytes, .from_ms = TIME_NONE, .to_ms = TIME_NEVER});
    for (int i = 0; i < GPUS * BATCHES; i++)
        feed(engine_sinks(e)[i % 2], &fleet[order[i] % GPUS], order[i] % GPUS, order[i] / GPUS);
    assert_int_equal(engine_judge(e, &(struct roster){0}, &audit, &(struct error){""}), 0);
    engine_destroy(e);
    for (int i = 0; i < GPUS; i++)
        check_device(&audit.devices.items[i], &fleet[i]);

    char *json;
    size_t length;
    FILE *file = open_memstream(&json, &length);
    report_json(file, &audit, FACET_NONE);
    fclose(file);
    audit_release(&audit);
    return json;
}

TEST(order_and_spilling_change_no_result)
{
    static struct samples fleet[GPUS];
    static const int64_t slots_ms[] = {MINUTE_MS, 20 * SECOND_MS, 5 * MINUTE_MS};
    for (uint64_t round = 1; round <= 9; round++) {
        uint64_t seed = round;
        for (int i = 0; i < GPUS; i++)
            make_samples(&fleet[i], &seed);
        char *expected = audit_of(fleet, slots_ms[round % 3], ENGINE_BUDGET_BYTES, 0);
        char *others[] = {audit_of(fleet, slots_ms[round % 3], 512, 0),
                          audit_of(fleet, slots_ms[round % 3], 512, seed),
                          audit_of(fleet, slots_ms[round % 3], ENGINE_BUDGET_BYTES, seed)};
        for (size_t i = 0; i < COUNT_OF(others); i++) {
            assert_string_equal(others[i], expected);
            free(others[i]);
        }
        free(expected);
    }
}

/* One slot of a link that reads 0, then `level` for half of the minute, then 0 again. */
static struct slot slice_burst(int64_t level)
{
    struct error err = {""};
    struct store *store = store_create(ENGINE_BUDGET_BYTES, NULL);
    struct folder *folder = folder_create(store, MINUTE_MS, 0, TIME_NEVER);
    struct sink *sink = folder_sink(folder);
    int h = sink->series(sink, &(struct labels){{{"a", 1}}}, SIGNAL_BIT(NVLINK_TX), &err);
    sink->add(sink, (int64_t[]){h, 0, 0, h, 10000, level, h, 40000, 0, h, MINUTE_MS, 0}, 12);
    assert_int_equal(sink->commit(sink, &err), 0);

    const track_list *tracks;
    const struct spool *spool;
    struct slicer *slicer = slicer_create();
    struct slot slot;
    assert_int_equal(store_seal(store, &tracks, &spool, &err), 0);
    slicer_add_track(slicer, tracks->items[0], SIGNAL_BIT(NVLINK_TX), NO_HOLDER);
    slicer_start(slicer, spool, 1024);
    slicer_take(slicer, 0, MINUTE_MS, &slot, &(holder_list){0});
    slicer_destroy(slicer);
    folder_destroy(folder);
    store_destroy(store);
    return slot;
}

TEST(readings_are_kept_whole_on_both_sides_of_what_can_be_packed)
{
    const int64_t levels[] = {2, (1 << 24) - 2, 1 << 24, 2000000000};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        struct slot slot = slice_burst(levels[i]);
        assert_int_equal(slot.of[SIGNAL_NVLINK_TX].peak, levels[i]);
        assert_int_equal(slot.of[SIGNAL_NVLINK_TX].mean, levels[i] / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_spilling_change_no_result),
        cmocka_unit_test(readings_are_kept_whole_on_both_sides_of_what_can_be_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
