/* rule.h - the configuration's rules, which give workloads a class or say whose they are. */
#ifndef GPUREAP_MODEL_RULE_H
#define GPUREAP_MODEL_RULE_H

#include "model/roster.h"
#include "model/verdict.h"

enum rule_field {
    RULE_NAME,
    RULE_NAMESPACE,
    RULE_PARTITION,
    RULE_OWNER,
    RULE_HOST,
    RULE_ACCOUNT,
    RULE_CLUSTER,
    RULE_TENANT,
    RULE_KIND,
    RULE_IMAGE,
    RULE_JOB_NAME,
    RULE_FIELD_COUNT
};

enum attribute {
    ATTRIBUTE_TENANT,
    ATTRIBUTE_OWNER,
    ATTRIBUTE_TEAM,
    ATTRIBUTE_PROJECT,
    ATTRIBUTE_COST_CENTRE,
    ATTRIBUTE_COUNT
};

/* Applies when each pattern that is not NULL matches, as in the shell. It owns its strings. */
struct rule {
    char *patterns[RULE_FIELD_COUNT];
    char *label; /* KEY=PATTERN. */
    size_t line;
    enum workload_class class;
    char *values[ATTRIBUTE_COUNT];
};

typedef ARRAY(struct rule) rule_list;

/* What is known of a workload. The rest is NULL. */
struct facts {
    const char *of[RULE_FIELD_COUNT];
    const struct claim *claim; /* One of its own. */
    const char *command;       /* If it is a process or a container: its name. */
    double gpus;
    bool counts_requests; /* It serves requests, by its own counters. */
};

bool rule_matches(const struct rule *rule, const struct facts *facts);
void rules_release(rule_list *rules);

/* A label or annotation, else a word KEY=VALUE of the job's comment; empty if there is none. */
struct text facts_tag(const struct facts *facts, struct text key);

#endif
