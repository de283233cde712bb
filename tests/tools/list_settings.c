/* Lists the configuration's keys for the reference, in lines parted by tabs: the mapping
 * that it is in, its name, what it takes or the parser's complaint of a wrong value, its default.
 *
 * Most tables of keys are private to the functions that read them. So this has the parser read a
 * probe in each place, and sees which table that is read by: it is linked with --wrap=keys_read. */
#include <stdio.h>

#include "base/figure.h"
#include "model/config.h"
#include "model/keys.h"
#include "model/signal.h"

/* A mapping's name, and the YAML around one of its keys. Our own text, so always short. */
struct place {
    char name[256], before[256], after[256];
};

/* How a key can hold mappings. */
static const struct {
    const char *name, *before, *after;
} shapes[] = {{"", "{", "}"}, {"[]", "[{", "}]"}, {".NAME", "{NAME: {", "}}"}};

/* Keys without which a mapping is not read, or is read by another table. */
static const struct {
    const char *name, *yaml;
} companions[] = {
    {"", ""},
    {"", ", query: x, at_least: 1"},
    {" with scrape", ", scrape: x"},
    {" with email", ", email: x"},
    {" with slack_file", ", slack_file: x"},
    {" with webhook", ", webhook: x"},
    {" with alertmanager", ", alertmanager: x"},
};

/* The place that the parser is being led to, and the tables that its key has shown so far. */
struct probe {
    struct place place;
    ARRAY(const struct key *) ends;
};
static struct probe *probe;

static void list_keys(const struct place *p, const struct key *keys, const char *into);

static struct place inside(const struct place *p, const char *key, const char *name,
                           const char *before, const char *after)
{
    struct place in;
    snprintf(in.name, sizeof in.name, "%.150s%s%s%s", p->name, p->name[0] ? "." : "", key, name);
    snprintf(in.before, sizeof in.before, "%.150s%s: %s", p->before, key, before);
    snprintf(in.after, sizeof in.after, "%s%.150s", after, p->after);
    return in;
}

/* What the parser says of that text in that place. */
static struct error complaint(const struct place *p, const char *text)
{
    struct buffer yaml = {0};
    struct error err = {""};
    struct settings s;
    settings_init(&s);
    buffer_format(&yaml, "%s%s%s", p->before, text, p->after);
    config_parse(&s, text_of(buffer_string(&yaml)), &err);
    settings_release(&s);
    buffer_release(&yaml);
    return err;
}

/* A table is known by its end, since one may be the tail of another. */
static bool is_new(const struct key *end)
{
    while (end->name)
        end++;
    for (size_t i = 0; i < probe->ends.count; i++)
        if (probe->ends.items[i] == end)
            return false;
    ARRAY_PUSH(probe->ends, end);
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int __real_keys_read(struct config *c, const yaml_node_t *node, const struct key *keys, void *into);
int __wrap_keys_read(struct config *c, const yaml_node_t *node, const struct key *keys, void *into);

int __wrap_keys_read(struct config *c, const yaml_node_t *node, const struct key *keys, void *into)
{
    if (keys_find(c, node, "probe") && is_new(keys))
        list_keys(&probe->place, keys, into);
    return __real_keys_read(c, node, keys, into);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* False if the key holds no mapping with a table of its own. */
static bool list_mappings(const struct place *p, const char *key)
{
    struct probe own = {0}, *outer = probe;
    probe = &own;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (size_t k = 0; k < COUNT_OF(companions); k++) {
            char name[40], after[40];
            snprintf(name, sizeof name, "%s%s", shapes[i].name, companions[k].name);
            snprintf(after, sizeof after, "%s%s", companions[k].yaml, shapes[i].after);
            own.place = inside(p, key, name, shapes[i].before, after);
            complaint(&own.place, "probe: 0");
        }
    }
    probe = outer;
    free(own.ends.items);
    return own.ends.count > 0;
}

static void print_duration(int64_t ms)
{
    static const int64_t units[] = {DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && ms % units[i])
        i++;
    printf("%lld%c", (long long)(ms / units[i]), "dhms"[i]);
}

/* Zero, or for a switch a negative number, stands for a value that was not given. */
static void print_default(value_parser *parse, const char *said, const void *value)
{
    const int64_t *whole = value;
    if (parse == value_currency)
        printf("%s", (const char *)value);
    else if (parse == value_switch && *whole >= 0)
        printf("%s", *whole ? "true" : "false");
    else if ((parse == value_duration || parse == value_slot) && *whole > 0)
        print_duration(*whole);
    else if (parse == value_percent && *whole > 0)
        printf("%g%%", (double)*whole / PERCENT);
    else if (parse == value_pue)
        printf("%g", (double)*whole / (double)MILLION);
    else if (strstr(said, "a whole number") && *whole > 0)
        printf("%lld", (long long)*whole);
}

static void list_value(const struct place *p, const struct key *k, const char *into)
{
    struct place value = inside(p, k->name, "", "", "");
    struct error err = complaint(&value, "''");
    printf("%s\t%s\t%s\t", p->name, k->name, err.text);
    print_default(k->parse, err.text, into + k->offset);
    printf("\n");
}

/* A key that is read by a function, and has no table: each way in which it refuses a value. */
static void list_refusals(const struct place *p, const char *key)
{
    static const char *const wrong[] = {"x", "[[]]", "{NAME: x}"};
    struct place value = inside(p, key, "", "", "");
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        printf("%s\t%s\t%s\t\n", p->name, key, complaint(&value, wrong[i]).text);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables are nested. */
static void list_keys(const struct place *p, const struct key *keys, const char *into)
{
    for (const struct key *k = keys; k->name; k++) {
        if (k->form) {
            printf("%s\t%s\t%s\t\n", p->name, k->name,
                   k->form == KEY_PATH ? "a path" : "one value or a list");
        } else if (k->parse == value_copy) {
            printf("%s\t%s\ttext\t\n", p->name, k->name);
        } else if (k->parse) {
            list_value(p, k, into);
        } else if (k->keys) {
            struct place in = inside(p, k->name, "", "{", "}");
            list_keys(&in, k->keys, into + k->offset);
        } else if (!list_mappings(p, k->name)) {
            list_refusals(p, k->name);
        }
    }
}

int main(void)
{
    static struct probe top = {.place = {"", "{", "}"}};
    probe = &top;
    complaint(&top.place, "probe: 0");
    free(top.ends.items);
    return 0;
}
