/* job_log.c - what a training job prints. A form feed parts its output from its errors. */
#include "fuzz.h"
#include "model/config.h"
#include "progress/log.h"

static struct patterns *find_patterns(void)
{
    static const char yaml[] =
        "logs: {patterns: ['update (?<step>\\S+)/(?<total_steps>\\S+): cost (?<loss>\\S+)']}";
    static struct settings settings;
    static struct patterns *patterns;
    struct error err = {""};
    if (patterns)
        return patterns;
    settings_init(&settings);
    if (config_parse(&settings, text_of(yaml), &err) < 0 ||
        !(patterns = patterns_compile(&settings, &err)))
        abort();
    return patterns;
}

void fuzz_job_log(struct text input)
{
    bool is_running = input.length % 3 == 0;
    struct log_options options = {find_patterns(), fuzz_zone(input), is_running ? FUZZ_START_MS : 0,
                                  is_running ? FUZZ_START_MS + DAY_MS : 0};
    struct tail tails[LOG_MOST_TAILS] = {0};
    size_t count = 0;
    do {
        struct text part = text_cut(&input, '\f');
        buffer_add(&tails[count].text, part.at, part.length);
        tails[count].written_ms = FUZZ_START_MS + 12 * HOUR_MS;
    } while (++count < LOG_MOST_TAILS && input.length);

    journal_list journals = {0};
    const struct journal *j = log_read(tails, count, &options, &journals);
    assert(!j ||
           (j->marks.count <= JOURNAL_MOST_MARKS && j->timeouts.count <= JOURNAL_MOST_TIMEOUTS));
    patterns_revive(options.patterns);
    journals_release(&journals);
    while (count)
        buffer_release(&tails[--count].text);
}
