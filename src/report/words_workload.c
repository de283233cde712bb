/* words_workload.c - a workload in plain words: what and whose it is, and how it was judged. */
#include "report/words.h"

#include <math.h>

#include "base/figure.h"
#include "report/summary.h"

enum { MOST_NAMED = 8 };

const char *words_title(const struct workload *w)
{
    if (hold_is_on_host(w->hold))
        return w->terms.unit;
    return w->hold == HOLD_INFERRED ? w->name : w->hold == HOLD_DECLARED ? "the logged job" : w->id;
}

static void add_part(struct buffer *out, const char *label, const char *value)
{
    if (value)
        buffer_format(out, "%s%s %s", out->length ? ", " : "", label, value);
}

char *words_whose(const struct workload *w)
{
    struct buffer out = {0};
    add_part(&out, "named", w->title);
    add_part(&out, "owner", w->owner);
    add_part(&out, "team", w->team);
    add_part(&out, "tenant", w->tenant == w->namespace || w->hold == HOLD_LEASE ? NULL : w->tenant);
    return buffer_take(&out);
}

char *words_identity(const struct workload *w)
{
    static const char *const holds[HOLD_COUNT] = {"unnamed hold", "job",   "pod",     "Slurm job",
                                                  "reservation",  "lease", "process", "container"};
    struct buffer out = {0};
    buffer_format(&out, "%s on %s GPU%s", w->owner_kind ? w->owner_kind : holds[w->hold],
                  figure_millionths((int64_t)(w->gpus * 100 + 0.5) * 10000).text,
                  w->gpus == 1 ? "" : "s");
    add_part(&out, "named", w->title);
    add_part(&out, "cluster", w->cluster);
    add_part(&out, "tenant", w->tenant ? w->tenant : "unattributed");
    add_part(&out, "owner", w->owner ? w->owner : "unattributed");
    add_part(&out, "team", w->team);
    add_part(&out, "project", w->project);
    add_part(&out, "cost centre", w->cost_centre);
    return buffer_take(&out);
}

void words_add_class(string_list *out, const struct workload *w)
{
    if (w->class_source == CLASS_BY_DEFAULT)
        string_list_format(out, "It is unclassified: no label, rule or guess gave it a class.");
    else
        string_list_format(out, "Its class is %s%s: %s.", class_names[w->class],
                           w->class_source == CLASS_BY_GUESS ? ", by a guess" : "",
                           w->class_reason);
}

static void add_names(string_list *out, const char *lead, const char *const *names, size_t count)
{
    struct buffer text = {0};
    buffer_add_string(&text, lead);
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
        buffer_format(&text, "%s %s", i ? "," : "", names[i]);
    if (count > MOST_NAMED)
        buffer_format(&text, " and %zu more", count - MOST_NAMED);
    buffer_add_char(&text, '.');
    ARRAY_PUSH(*out, buffer_take(&text));
}

void words_add_doubts(string_list *out, const struct audit *a, const struct workload *w)
{
    const char *names[MOST_NAMED];
    for (size_t i = 0; i < MIN(w->candidates.count, MOST_NAMED); i++)
        names[i] = a->devices.items[w->candidates.items[i]].name;
    if (w->may_be.count)
        add_names(out, "It may belong to", w->may_be.items, w->may_be.count);
    else if (w->hold == HOLD_INFERRED)
        string_list_format(
            out, "No pod or job is named, so the hold is inferred from the GPU's own readings.");
    if (w->link == LINK_INDEX || w->link == LINK_MEMORY)
        string_list_format(
            out, "The link to its GPUs is uncertain, so nobody is billed for it: %s.",
            w->link == LINK_INDEX ? "the scheduler's numbers for them need not be the driver's"
                                  : "it rests on when their memory was in use");
    if (w->candidates.count)
        add_names(out, "It is not known which GPUs it had. The candidates are", names,
                  w->candidates.count);
    if (w->shared)
        string_list_format(out, "It shared a GPU, whose readings are those of all its sharers; its "
                                "own use is not known.");
}

static void add_thresholds(string_list *out, const struct audit *a, const struct workload *w)
{
    const struct class_policy *policy = &a->settings->classes[w->class];
    struct phrase zombie = duration_phrase(policy->zombie_after_ms),
                  suspect = duration_phrase(policy->suspect_after_ms ? policy->suspect_after_ms
                                                                     : policy->zombie_after_ms / 2);
    if (w->class == CLASS_SERVING && w->has_requests)
        string_list_format(out, "With no request it is a suspect after %s and a zombie after %s.",
                           suspect.text, zombie.text);
    else if (!policy->idle_below)
        string_list_format(out,
                           "No request counter is tied to it. With no GPU activity beyond probes, "
                           "it is a suspect after %s and a zombie after %s.",
                           suspect.text, zombie.text);
    else
        string_list_format(
            out,
            "Idle, it is a suspect after %s; under %s%% on every GPU, it is a zombie after %s.",
            suspect.text, figure_millionths(policy->idle_below * MILLION / PERCENT).text,
            zombie.text);
    if (w->has_requests && !isnan(w->requests))
        string_list_format(out,
                           w->class == CLASS_SERVING
                               ? "Its counters show %s requests."
                               : "A request is work too, and its counters show %s.",
                           figure_grouped(w->requests, 0).text);
    string_list_format(out,
                       "A hang is a zombie after %s. Each threshold grows, up to threefold, with "
                       "the longest pause that it came back from.",
                       duration_phrase(a->settings->hang_zombie_after_ms).text);
}

static void add_outcome(string_list *out, const struct workload *w)
{
    static const char *const meanings[VERDICT_COUNT] = {
        [VERDICT_WORKING] = "it was doing work, so there is nothing to stop",
        [VERDICT_STARVED] = "it is alive, but gets little from its GPUs",
        [VERDICT_QUIET] = "it was idle, but not yet for longer than is normal",
        [VERDICT_SUSPECT] = "it is probably a zombie, and it is too early to be sure",
        [VERDICT_ZOMBIE] = "it is past its threshold, and no signal says otherwise",
        [VERDICT_UNKNOWN] = "some of its signals are missing, or are not to be believed",
    };
    struct buffer hours = {0};
    for (int v = 0; v < VERDICT_COUNT; v++)
        if (w->verdict_ms[v])
            buffer_format(&hours, "%s%s %s", hours.length ? ", " : "",
                          figure_rounded(hours_of(w->verdict_ms[v])).text, verdict_names[v]);
    if (hours.length)
        string_list_format(out, "Its GPU-hours: %s.", buffer_string(&hours));
    string_list_format(out, "Its latest verdict is %s: %s.", verdict_names[w->verdict],
                       meanings[w->verdict]);
    buffer_release(&hours);
}

string_list words_grounds(const struct audit *a, const struct workload *w)
{
    static const char *const links[] = {[LINK_LABEL] = "the telemetry's labels name it",
                                        [LINK_DEVICE] = "they are named by UUID or minor number",
                                        [LINK_WHOLE_NODE] = "it has its hosts whole"};
    string_list out = {0};
    if (w->unmeasured) {
        string_list_format(&out, "It holds GPUs, and no telemetry tells of them. So it has no "
                                 "verdict, and counts as no waste.");
        return out;
    }
    if (link_is_certain(w->link))
        string_list_format(&out, "It is certain which GPUs it has: %s.", links[w->link]);
    words_add_doubts(&out, a, w);
    words_add_class(&out, w);
    add_thresholds(&out, a, w);
    words_add_efficiency(&out, w);
    return out;
}

string_list words_reasoning(const struct audit *a, const struct workload *w)
{
    string_list out = words_grounds(a, w);
    if (!w->unmeasured)
        add_outcome(&out, w);
    return out;
}
