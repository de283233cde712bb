#include "model/power_settings.h"

#include "net/prometheus.h"

double power_unit(struct text name)
{
    if (text_equal(name, text_of("MW")))
        return 1e6;
    return text_is_any(name, "W|watt|watts") ? 1 : text_is_any(name, "kW|kilowatts") ? 1e3 : 0;
}

bool power_parse(struct text t, enum decimal_mark mark, double usual_unit, double *watts)
{
    struct number n;
    if (!number_take(&t, mark, &n))
        return false;
    double unit = text_trim(t).length ? power_unit(text_trim(t)) : usual_unit;
    *watts = number_value(n) * unit;
    return unit > 0;
}

int power_parse_kilowatts(const char *text, void *into, struct error *err)
{
    double *watts = into;
    if (power_parse(text_of(text), MARK_POINT, 1e3, watts) && *watts > 0 && *watts <= 1e10)
        return 0;
    return error_set(err, "expected kilowatts above zero, such as 40 or 17.3, not \"%.80s\"", text);
}

struct power_settings *power_settings_of(struct settings *s)
{
    if (!s->power)
        s->power = alloc_zeroed(1, sizeof *s->power);
    return s->power;
}

/* The selector stays behind, since it is of GPUs' labels. */
static struct prometheus_source copy_access(const struct prometheus_source *from)
{
    struct prometheus_source copy = {.access = from->access, .remote_read = from->remote_read};
    struct access *a = &copy.access;
    char **texts[] = {&a->url,           &a->token_file,   &a->token_env,    &a->username,
                      &a->password_file, &a->password_env, &a->ca_file,      &a->cert_file,
                      &a->key_file,      &a->tenant,       &a->tenant_header};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? alloc_string(*texts[i], strlen(*texts[i])) : NULL;
    return copy;
}

void power_settings_find_servers(struct settings *s)
{
    struct power_settings *p = s->power;
    for (size_t i = 0; p && i < p->urls.count; i++) {
        struct prometheus_source found = {.access.url = p->urls.items[i], .remote_read = 1};
        for (size_t k = s->servers.count; k-- > 0;)
            if (prometheus_is_same_url(s->servers.items[k].access.url, p->urls.items[i]))
                found = s->servers.items[k];
        ARRAY_PUSH(p->servers, copy_access(&found));
    }
    if (p)
        string_list_release(&p->urls);
}

void power_settings_forget_racks(struct power_settings *p)
{
    while (p->racks.count) {
        struct rack_settings *rack = &p->racks.items[--p->racks.count];
        for (int i = 0; i < RACK_FIELD_COUNT; i++)
            free(rack->fields[i]);
        free(rack->file);
    }
}

void power_settings_forget_readings(struct power_settings *p)
{
    while (p->servers.count)
        prometheus_source_release(&p->servers.items[--p->servers.count]);
    string_list_release(&p->files);
    string_list_release(&p->urls);
    string_list_release(&p->inputs);
}

void power_settings_destroy(struct power_settings *p)
{
    if (!p)
        return;
    power_settings_forget_racks(p);
    power_settings_forget_readings(p);
    for (size_t i = 0; i < p->metrics.count; i++) {
        free(p->metrics.items[i].name);
        free(p->metrics.items[i].label);
        free(p->metrics.items[i].selector);
    }
    free(p->metrics.items);
    free(p->racks.items);
    free(p->servers.items);
    free(p);
}
