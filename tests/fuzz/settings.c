/* settings.c - the configuration, and the files that it names. */
#include "fuzz.h"
#include "model/config.h"
#include "model/power_settings.h"
#include "model/staff.h"
#include "notify/address.h"
#include "notify/directory.h"
#include "notify/template.h"
#include "power/meters.h"
#include "progress/pattern.h"
#include "scheduler/leases.h"

static void read_leases(const struct settings *s, const struct zone *zone)
{
    struct roster roster = {0};
    struct error err = {""};
    if (fuzz_succeeded(leases_read(s, zone, &roster, &err), &err))
        for (size_t i = 0; i < roster.claims.count; i++)
            assert(roster.claims.items[i]->tenant && span_ms(roster.claims.items[i]->time) > 0);
    roster_release(&roster);
}

static void read_racks(const struct settings *s)
{
    struct error err = {""};
    fuzz_succeeded(site_check(s->power, &err), &err);
}

static void find_addresses(const struct address_settings *s, const char *contact)
{
    struct directory directory = {0};
    string_list found = {0};
    struct error err = {""};
    if (fuzz_succeeded(directory_open(&directory, s, &err), &err) && s->template) {
        directory_find(&directory, &(struct party){.tenant = "acme", .owner = "ada"}, &found);
        for (size_t i = 0; i < found.count; i++)
            assert(address_is_valid(text_of(found.items[i])));
        string_list_release(&found);
        directory_find(&directory, &(struct party){.owner = contact, .contact = contact}, &found);
    }
    /* None may add a header or an SMTP command. */
    for (size_t i = 0; i < found.count; i++)
        assert(!strpbrk(found.items[i], "\r\n <>,"));
    string_list_release(&found);
    directory_release(&directory);
}

static bool names_files(const struct settings *s)
{
    bool found = s->notices.addresses.file != NULL;
    for (size_t i = 0; i < s->leases.count; i++)
        found |= s->leases.items[i].file != NULL;
    for (size_t i = 0; s->power && i < s->power->racks.count; i++)
        found |= s->power->racks.items[i].file != NULL;
    return found;
}

/* No file that it names is opened. */
void fuzz_config(struct text input)
{
    struct settings s;
    struct error err = {""};
    settings_init(&s);
    if (fuzz_succeeded(config_parse(&s, input, &err), &err) && !names_files(&s)) {
        struct patterns *patterns = patterns_compile(&s, &err);
        assert(patterns || err.text[0]);
        patterns_destroy(patterns);
        read_leases(&s, fuzz_zone(input));
        read_racks(&s);
        find_addresses(&s.notices.addresses, NULL);
    }
    settings_release(&s);
}

static char *write_file(struct text input)
{
    return fuzz_string(text_of(fuzz_write(0, input)));
}

void fuzz_leases(struct text input)
{
    struct settings s;
    settings_init(&s);
    ARRAY_PUSH(s.leases, (struct lease_settings){.file = write_file(input)});
    read_leases(&s, fuzz_zone(input));
    settings_release(&s);
}

void fuzz_staff(struct text input)
{
    struct staff staff = {0};
    struct error err = {""};
    if (fuzz_succeeded(staff_load(&staff, fuzz_write(0, input), fuzz_zone(input), &err), &err))
        assert(staff_left_ms(&staff, "ada") >= TIME_NONE);
    staff_release(&staff);
}

void fuzz_racks(struct text input)
{
    struct settings s;
    settings_init(&s);
    struct power_settings *power = power_settings_of(&s);
    ARRAY_PUSH(power->racks, (struct rack_settings){.file = write_file(input)});
    read_racks(&s);
    settings_release(&s);
}

void fuzz_meters(struct text input)
{
    static const char map[] = "power: {racks: {r1: 'n[1-2]', r2: {hosts: n3, pdus: [p1, p2]}}}";
    struct axis axis = axis_over((struct span){FUZZ_START_MS, FUZZ_START_MS + DAY_MS}, 0);
    struct settings s;
    struct site site = {0};
    string_list warnings = {0};
    struct error err = {""};
    settings_init(&s);
    if (config_parse(&s, text_of(map), &err) < 0 || site_read(&site, s.power, &err) < 0)
        abort();
    ARRAY_PUSH(s.power->files, write_file(input));
    fuzz_succeeded(meters_read(&site, &s, &axis, fuzz_zone(input), &warnings, &err), &err);
    string_list_release(&warnings);
    site_release(&site);
    settings_release(&s);
}

void fuzz_model_config(struct text input)
{
    struct shape shape = {0};
    struct error err = {""};
    if (fuzz_succeeded(shape_read_config(&shape, input, &err), &err))
        assert(shape.layers > 0 && shape.width > 0);
}

void fuzz_template(struct text input)
{
    static const char *const fields[] = {"owner", "tenant", "cost", NULL};
    struct error err = {""};
    struct buffer filled = {0};
    char *template = template_load(fuzz_write(0, input), fields, &err);
    assert(template || err.text[0]);
    if (template)
        template_fill(&filled, template, fields, (const char *const[]){"ada", NULL, "{cost}"});
    assert(!strpbrk(buffer_string(&filled), "\r\t\033"));
    buffer_release(&filled);
    free(template);
}

/* As the file of addresses, and as what a workload gives for its owner and its contact. */
void fuzz_addresses(struct text input)
{
    char *text = fuzz_string(input), *path = write_file(input);
    find_addresses(&(struct address_settings){.template = "{owner}@example.org"}, text);
    find_addresses(&(struct address_settings){.template = "{owner}@a.org", .file = path}, NULL);
    free(text);
    free(path);
}
