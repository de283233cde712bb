#include "scheduler/slurm_client.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/instant.h"
#include "base/process.h"
#include "scheduler/slurm_record.h"

static void set_environment(struct slurm_client *c)
{
    static const char *const filters[] = {
        "SQUEUE_",  "SACCT_",          "SCONTROL_",   "SACCTMGR_",
        "SCANCEL_", "SLURM_CLUSTERS=", "SLURM_JSON=", "SLURM_YAML="};
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(filters); i++)
            if (text_starts(text_of(*entry), filters[i]))
                string_list_format(&c->environment, "%.*s", (int)strcspn(*entry, "="), *entry);
    string_list_format(&c->environment, "SLURM_TIME_FORMAT=standard");
    string_list_format(&c->environment, "SLURM_BITSTR_LEN=0");
    string_list_format(&c->environment, "TZ=UTC0");
    string_list_format(&c->environment, "LC_ALL=C");
    if (c->source->slurm_conf)
        string_list_format(&c->environment, "SLURM_CONF=%s", c->source->slurm_conf);
    ARRAY_PUSH(c->environment, NULL);
}

int slurm_client_open(struct slurm_client *c, const struct scheduler_source *source,
                      struct error *err)
{
    const char *path = source->slurm_conf ? source->slurm_conf : getenv("SLURM_CONF");
    unsigned long long secret;
    *c = (struct slurm_client){.source = source};
    /* Slurm's commands would wait a minute for it to appear. */
    if (path && access(path, R_OK) < 0)
        return error_set(err, "cannot read %s", path);
    if (getrandom(&secret, sizeof secret, 0) != sizeof secret)
        return error_set(err, "the system gives no random numbers");
    snprintf(c->delimiter, sizeof c->delimiter, "|%016llx|", secret);
    set_environment(c);
    return 0;
}

void slurm_client_close(struct slurm_client *c)
{
    string_list_release(&c->environment);
    buffer_release(&c->output);
    *c = (struct slurm_client){0};
}

int slurm_client_run(struct slurm_client *c, const char *const *arguments, int64_t timeout_ms,
                     struct error *err)
{
    int64_t given_ms = c->source->access.timeout_ms;
    struct process process = {arguments, (const char *const *)c->environment.items,
                              given_ms ? given_ms : timeout_ms};
    c->output.length = 0;
    return process_run(&process, &c->output, err);
}

struct text slurm_setting(struct text config, const char *key)
{
    while (config.length) {
        struct text value = text_cut(&config, '\n');
        if (text_is(text_trim(text_cut(&value, '=')), key))
            return text_trim(value);
    }
    return (struct text){0};
}

bool slurm_is_superuser(struct text config)
{
    char self[32];
    snprintf(self, sizeof self, "(%u)", (unsigned)getuid());
    return getuid() == 0 || text_has(slurm_setting(config, "SlurmUser"), self);
}

struct phrase slurm_user_name(void)
{
    struct phrase name;
    struct passwd entry, *user = NULL;
    char room[4096];
    if (getpwuid_r(getuid(), &entry, room, sizeof room, &user) == 0 && user)
        snprintf(name.text, sizeof name.text, "%s", user->pw_name);
    else
        snprintf(name.text, sizeof name.text, "(%u)", (unsigned)getuid());
    return name;
}

int slurm_ask_is_operator(struct slurm_client *c, struct buffer *remedy, struct error *err)
{
    struct phrase name = slurm_user_name();
    char filter[sizeof name + sizeof "name="];
    snprintf(filter, sizeof filter, "name=%s", name.text);
    const char *const arguments[] = {"sacctmgr",          "-nP", "show", "user", filter,
                                     "format=AdminLevel", NULL};
    int rc = slurm_client_run(c, arguments, MINUTE_MS, err);
    if (rc == 0 && slurm_list_has(text_of(buffer_string(&c->output)), "Operator|Administrator"))
        return 1;
    /* A service's user runs no jobs, so accounting seldom knows it. */
    if (rc == 0 && !text_trim(text_of(buffer_string(&c->output))).length)
        buffer_format(remedy, "sacctmgr add user %s Account=root AdminLevel=Operator", name.text);
    else
        buffer_format(remedy, "sacctmgr modify user %s set AdminLevel=Operator", name.text);
    return rc;
}
