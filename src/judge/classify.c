#include "judge/classify.h"

#include "model/agent_names.h"

#define CLASS_LABELS "gpureap.io/class|gpureap/class|gpureap.class"

/* A job with this many GPUs is seldom anything but training. */
enum { TRAINING_GPUS = 4 };

static struct classing because(enum workload_class class, enum class_source source,
                               const char *reason, struct text detail)
{
    struct classing c = {.class = class, .source = source};
    struct buffer text = {0};
    buffer_format(&text, "%s%.*s", reason, TEXT_ARG(detail));
    memcpy(c.reason, text.data, MIN(text.length, sizeof c.reason - 1));
    buffer_release(&text);
    return c;
}

static struct classing find_declared(const struct facts *facts)
{
    struct text value = {0};
    for (struct text keys = text_of(CLASS_LABELS); keys.length && !value.length;)
        value = facts_tag(facts, text_cut(&keys, '|'));
    bool is_job = facts->claim && facts->claim->kind == CLAIM_JOB;
    if (!value.length && is_job)
        value = facts_tag(facts, text_of("class"));
    for (enum workload_class class = 0; class < CLASS_COUNT; class ++)
        if (text_is(value, class_names[class]))
            return is_job ? because(class, CLASS_BY_COMMENT, "its comment says so", text_of(""))
                          : because(class, CLASS_BY_LABEL, "its label says so", text_of(""));
    return (struct classing){.refused = value};
}

/* Which of the words, parted by '|', the text has; empty if none. */
static struct text word_in(const char *text, const char *words)
{
    for (struct text rest = text_of(words); text && rest.length;) {
        struct text word = text_cut(&rest, '|');
        if (memmem(text, strlen(text), word.at, word.length))
            return word;
    }
    return (struct text){0};
}

static struct classing guessed(enum workload_class class, const char *reason, struct text detail)
{
    return because(class, CLASS_BY_GUESS, reason, detail);
}

#define SERVERS                                                                                    \
    "vllm|tritonserver|text-generation-inference|text-embeddings-inference|sglang|torchserve|"     \
    "ollama"

static struct classing guess_by_command(const char *command)
{
    struct text server = word_in(command, SERVERS "|VLLM|llama-server|text-generation-launcher"),
                launcher = word_in(command, "torchrun|torch.distributed|deepspeed|horovodrun");
    if (text_starts(text_of(command), AGENT_NOTEBOOK ":"))
        return guessed(CLASS_DEV, "it is a notebook's kernel", (struct text){0});
    if (server.length)
        return guessed(CLASS_SERVING, "its command names ", server);
    return launcher.length ? guessed(CLASS_TRAINING, "its command names ", launcher)
                           : (struct classing){0};
}

/* Where signs differ, the class with the more patient threshold comes first. */
static struct classing guess(const struct facts *f)
{
    const struct claim *c = f->claim;
    struct text none = {0}, kind = text_of(f->of[RULE_KIND]);
    struct text notebook =
        word_in(f->of[RULE_IMAGE], "jupyter|notebook|code-server|rstudio|vscode");
    struct text server = word_in(f->of[RULE_IMAGE], SERVERS "|/nim/");
    if (f->counts_requests)
        return guessed(CLASS_SERVING, "it counts requests", none);
    if (f->command)
        return guess_by_command(f->command);
    if (text_is_any(kind,
                    "InferenceService|LLMInferenceService|LeaderWorkerSet|RayService|Service"))
        return guessed(CLASS_SERVING, "its owner's kind is ", kind);
    if (text_is(kind, "Notebook"))
        return guessed(CLASS_DEV, "its owner's kind is ", kind);
    if (c && c->interactive)
        return guessed(CLASS_DEV, "it is interactive", none);
    if (text_is_any(kind, "PyTorchJob|TFJob|MPIJob|JAXJob|XGBoostJob|PaddleJob|TrainJob|JobSet"))
        return guessed(CLASS_TRAINING, "its owner's kind is ", kind);
    if (text_is(kind, "CronJob"))
        return guessed(CLASS_BATCH_INFERENCE, "its owner's kind is ", kind);
    bool is_batch = (c && c->kind == CLAIM_JOB) || text_is_any(kind, "Job|RayJob");
    if (notebook.length && !is_batch)
        return guessed(CLASS_DEV, "its image names ", notebook);
    if (server.length)
        return guessed(is_batch ? CLASS_BATCH_INFERENCE : CLASS_SERVING, "its image names ",
                       server);
    if (text_is_any(kind, "Deployment|Rollout"))
        return guessed(CLASS_SERVING, "its owner's kind is ", kind);
    if (is_batch && f->gpus >= TRAINING_GPUS)
        return guessed(CLASS_TRAINING, "it is a batch job on four GPUs or more", none);
    return (struct classing){0};
}

static struct classing find_rule(const struct settings *settings, const struct facts *facts)
{
    for (size_t i = 0; i < settings->class_rules.count; i++) {
        const struct rule *rule = &settings->class_rules.items[i];
        if (!rule_matches(rule, facts))
            continue;
        struct buffer line = {0};
        buffer_format(&line, "%zu of the configuration", rule->line);
        struct classing c = because(rule->class, CLASS_BY_RULE, "it matches the rule on line ",
                                    text_of(buffer_string(&line)));
        buffer_release(&line);
        return c;
    }
    if (settings->has_default_class)
        return because(settings->default_class, CLASS_BY_FLAG, "--class says so", text_of(""));
    return (struct classing){0};
}

struct classing classify(const struct settings *settings, const struct facts *facts)
{
    struct classing declared = find_declared(facts);
    struct classing c = declared.source ? declared : find_rule(settings, facts);
    c = c.source ? c : guess(facts);
    c.refused = declared.refused;
    return c;
}
