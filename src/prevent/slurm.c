#include "prevent/slurm.h"

#include "base/map.h"
#include "prevent/quota.h"

#define DEV_QOS "gpureap-dev"

extern const char job_submit_lua[], sacctmgr_sh[];

static long long dev_minutes(const struct settings *s)
{
    return MAX((s->policy.limits.dev_ms + MINUTE_MS - 1) / MINUTE_MS, 1);
}

static void write_lua_string(FILE *out, struct text t)
{
    fputc('"', out);
    for (size_t i = 0; i < t.length; i++) {
        unsigned char c = (unsigned char)t.at[i];
        fprintf(out, c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\%03d" : "%c", c);
    }
    fputc('"', out);
}

static void write_member(FILE *out, const char *key, const char *value)
{
    if (!value)
        return;
    fprintf(out, "%s = ", key);
    write_lua_string(out, text_of(value));
    fputs(", ", out);
}

static void write_rule(FILE *out, const struct rule *rule, const char *gives)
{
    static const char *const fields[RULE_FIELD_COUNT] = {
        [RULE_NAME] = "name",       [RULE_NAMESPACE] = "namespace", [RULE_PARTITION] = "partition",
        [RULE_OWNER] = "owner",     [RULE_HOST] = "host",           [RULE_ACCOUNT] = "account",
        [RULE_CLUSTER] = "cluster", [RULE_TENANT] = "tenant",       [RULE_KIND] = "kind",
        [RULE_IMAGE] = "image",     [RULE_JOB_NAME] = "job_name",
    };
    /* No job has these. */
    if (!gives || rule->patterns[RULE_NAMESPACE] || rule->patterns[RULE_KIND] ||
        rule->patterns[RULE_IMAGE])
        return;
    fputs("        {", out);
    write_member(out, "gives", gives);
    write_member(out, "label", rule->label);
    fputs("when = {", out);
    for (int i = 0; i < RULE_FIELD_COUNT; i++)
        write_member(out, fields[i], rule->patterns[i]);
    fputs("}},\n", out);
}

static void write_attribute_rules(FILE *out, const struct settings *s, const char *name,
                                  enum attribute attribute)
{
    fprintf(out, "    %s = {\n", name);
    for (size_t i = 0; i < s->attribute_rules.count; i++)
        write_rule(out, &s->attribute_rules.items[i],
                   s->attribute_rules.items[i].values[attribute]);
    fputs("    },\n", out);
}

/* Rules know a cluster by the name that its source gives it, if that gives one. */
static void write_cluster(FILE *out, const struct settings *s)
{
    const char *alias = NULL;
    int count = 0;
    for (size_t i = 0; i < s->schedulers.count; i++) {
        const struct scheduler_source *source = &s->schedulers.items[i];
        count += source->kind == SCHEDULER_SLURM;
        alias = source->kind == SCHEDULER_SLURM && source->cluster ? source->cluster : alias;
    }
    if (!alias)
        return;
    fputs("    cluster = ", out);
    if (count == 1)
        write_lua_string(out, text_of(alias));
    fputs(count == 1 ? ",\n" : "false, -- Put what the configuration calls this cluster.\n", out);
}

void prevent_write_job_submit(FILE *out, const struct settings *s)
{
    fprintf(out,
            "-- Written by gpureap policy export. It belongs beside slurm.conf.\n"
            "local policy = {\n"
            "    dev_qos = \"" DEV_QOS "\",\n"
            "    dev_minutes = %lld,\n",
            dev_minutes(s));
    write_cluster(out, s);
    fputs("    classes = {", out);
    for (int i = 0; i < CLASS_COUNT; i++)
        fprintf(out, "[\"%s\"] = true, ", class_names[i]);
    fputs("},\n    class_rules = {\n", out);
    for (size_t i = 0; i < s->class_rules.count; i++)
        write_rule(out, &s->class_rules.items[i], class_names[s->class_rules.items[i].class]);
    fputs("    },\n", out);
    write_attribute_rules(out, s, "owner_rules", ATTRIBUTE_OWNER);
    write_attribute_rules(out, s, "tenant_rules", ATTRIBUTE_TENANT);
    fputs("    tenant_keys = {", out);
    for (struct text rest = text_of(s->labels[ATTRIBUTE_TENANT]); rest.length;) {
        write_lua_string(out, text_trim(text_cut(&rest, ',')));
        fputs(", ", out);
    }
    fprintf(out, "},\n}\n\n%s", job_submit_lua);
}

/* sacctmgr gives a meaning of its own to most punctuation, and takes no name for all names. */
static bool is_account(struct text name)
{
    for (size_t i = 0; i < name.length; i++)
        if (!is_letter(name.at[i]) && !is_digit(name.at[i]) && !strchr("_.-", name.at[i]))
            return false;
    return name.length > 0;
}

/* Teams that share an account share the sum, and there is no limit if one of them has none. */
static void write_quota(FILE *out, const struct policy *p, struct text account)
{
    long long gpus = 0, hours = 0;
    bool limits_gpus = true, limits_hours = true;
    for (size_t i = 0; i < p->quotas.count; i++) {
        const struct quota *q = &p->quotas.items[i];
        if (!quota_list_has(q->accounts, account))
            continue;
        gpus += q->gpus;
        hours += q->gpu_hours;
        limits_gpus &= q->gpus > 0;
        limits_hours &= q->gpu_hours > 0;
    }
    fputs(limits_gpus || limits_hours ? "quota " : "# Its teams have no limit in common: ", out);
    fprintf(out, "%.*s", (int)account.length, account.at);
    if (limits_gpus)
        fprintf(out, " GrpTRES=gres/gpu=%lld", gpus);
    if (limits_hours)
        fprintf(out, " GrpTRESMins=gres/gpu=%lld", hours * 60);
    fputc('\n', out);
}

void prevent_write_sacctmgr(FILE *out, const struct settings *s)
{
    struct map written = {0};
    fprintf(out, "%s\ndev_qos " DEV_QOS " %lld \"$@\"\n", sacctmgr_sh, dev_minutes(s));
    for (size_t i = 0; i < s->policy.quotas.count; i++) {
        const struct quota *q = &s->policy.quotas.items[i];
        quota_comment(out, q,
                      !q->accounts               ? " names no account."
                      : strchr(q->accounts, ',') ? ": Slurm counts each of its accounts apart."
                                                 : "",
                      text_of(""));
        for (struct text rest = text_of(q->accounts); rest.length;) {
            struct text account = text_trim(text_cut(&rest, ','));
            if (!is_account(account))
                quota_comment(out, q, ": a quota needs an account's plain name, not ", account);
            else if (!map_get(&written, account))
                write_quota(out, &s->policy, account);
            map_put(&written, account)->value = &written;
        }
    }
    fputs("finish\n", out);
    map_release(&written, NULL);
}

void prevent_write_slurm_conf(FILE *out, const struct settings *s)
{
    bool limits_hours = false;
    for (size_t i = 0; i < s->policy.quotas.count; i++)
        limits_hours |= s->policy.quotas.items[i].accounts && s->policy.quotas.items[i].gpu_hours;
    fputs(
        "# Written by gpureap policy export. Merge it into slurm.conf, and restart slurmctld.\n"
        "# It needs slurmdbd, and gres/gpu in AccountingStorageTRES.\n"
        "JobSubmitPlugins=lua\n"
        "\n"
        "# With this, only a user who has an account can submit. \"safe\" keeps a job that would\n"
        "# pass a quota from starting, in place of killing it on the way.\n"
        "AccountingStorageEnforce=associations,limits,qos,safe\n"
        "\n"
        "# A QOS preempts those in its Preempt list. What cannot be requeued is cancelled.\n"
        "PreemptType=preempt/qos\n"
        "PreemptMode=REQUEUE\n"
        "\n"
        "# Accounts that have used less go first. For GPUs to count in that, give each partition\n"
        "# weights, such as TRESBillingWeights=\"CPU=1,GRES/gpu=32\".\n"
        "PriorityType=priority/multifactor\n"
        "PriorityWeightFairshare=10000\n"
        "PriorityWeightAge=1000\n",
        out);
    if (limits_hours)
        fputs("\n# Use counts in full until the month ends, as quotas on GPU-hours need.\n"
              "PriorityDecayHalfLife=0\n"
              "PriorityUsageResetPeriod=MONTHLY\n",
              out);
}
