#include "model/gauge.h"

#include "model/agent_names.h"

static const struct {
    const char *name;
    enum gauge_role role;
    bool takes_prefix; /* As in "llm_train_loss". */
} usual[] = {
    {"global_step", GAUGE_STEP, true},
    {"train_step", GAUGE_STEP, true},
    {"training_step", GAUGE_STEP, true},
    {"train_steps_total", GAUGE_STEP, true},
    {"training_steps_total", GAUGE_STEP, true},
    {"train_loss", GAUGE_LOSS, true},
    {"training_loss", GAUGE_LOSS, true},
    {"learning_rate", GAUGE_LEARNING_RATE, true},
    {"train_lr", GAUGE_LEARNING_RATE, true},
    {"tokens_per_second", GAUGE_TOKENS, false},
    {"train_tokens_per_second", GAUGE_TOKENS, true},
    {"training_tokens_per_second", GAUGE_TOKENS, true},
    {"train_max_steps", GAUGE_TOTAL_STEPS, true},
    {"training_max_steps", GAUGE_TOTAL_STEPS, true},
    {"train_total_steps", GAUGE_TOTAL_STEPS, true},
    {"training_total_steps", GAUGE_TOTAL_STEPS, true},
};

static enum gauge_role usual_role(struct text name)
{
    if (text_is(name, AGENT_LIVELY))
        return GAUGE_TRANSFER;
    if (text_starts(name, "container_"))
        return text_is_any(name, GAUGE_TRANSFER_METRICS) ? GAUGE_TRANSFER : GAUGE_NONE;
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        size_t length = strlen(usual[i].name), start = name.length - length;
        if (length > name.length || memcmp(name.at + start, usual[i].name, length) != 0)
            continue;
        /* A name with a colon is a rule's sum over many. */
        if (!start || (usual[i].takes_prefix && name.at[start - 1] == '_' && !text_has(name, ":")))
            return usual[i].role;
    }
    return GAUGE_NONE;
}

struct gauge_settings gauge_find(const struct settings *settings, struct text name)
{
    for (size_t i = 0; settings && i < settings->gauges.count; i++)
        if (text_equal(name, text_of(settings->gauges.items[i].metric)))
            return settings->gauges.items[i];
    return (struct gauge_settings){.role = usual_role(name)};
}
