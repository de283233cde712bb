#include "agent/metric_writer.h"

#include "net/remote_write.h"

void metric_label(struct metric_writer *w, const char *name, const char *value)
{
    if (!value[0])
        return;
    buffer_add(&w->labels, name, strlen(name) + 1);
    buffer_add(&w->labels, value, strlen(value) + 1);
}

void metric_label_number(struct metric_writer *w, const char *name, int64_t value)
{
    if (value >= 0)
        buffer_format(&w->labels, "%s%c%lld%c", name, 0, (long long)value, 0);
}

static void add_quoted(struct buffer *out, const char *value)
{
    buffer_add_char(out, '"');
    for (size_t plain; value[plain = strcspn(value, "\"\\\n")]; value += plain + 1) {
        buffer_add(out, value, plain);
        buffer_format(out, "\\%c", value[plain] == '\n' ? 'n' : value[plain]);
    }
    buffer_add_string(out, value);
    buffer_add_char(out, '"');
}

static void add_line(struct metric_writer *w, const struct metric_name *m, double value)
{
    struct buffer *out = w->out;
    if (w->form == EXPOSE_PAGE && w->latest != m->name)
        buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", m->name, m->help, m->name, m->type);
    buffer_add_string(out, m->name);
    char mark = '{';
    for (struct text rest = {w->labels.data, w->labels.length}; rest.length; mark = ',') {
        buffer_add_char(out, mark);
        buffer_add_string(out, text_cut(&rest, 0).at);
        buffer_add_char(out, '=');
        add_quoted(out, text_cut(&rest, 0).at);
    }
    buffer_format(out, "%s %.15g", mark == ',' ? "}" : "", value);
    if (w->form == EXPOSE_LOG)
        buffer_format(out, " %lld", (long long)w->time_ms);
    buffer_add_char(out, '\n');
}

static void add_series(struct metric_writer *w, const struct metric_name *m, double value)
{
    w->key.length = 0;
    buffer_add(&w->key, m->name, strlen(m->name) + 1);
    buffer_add(&w->key, w->labels.data, w->labels.length);
    remote_write_add(&w->unpacked, (struct text){w->key.data, w->key.length},
                     (struct point){w->time_ms, value}, &w->scratch);
}

void metric_put(struct metric_writer *w, const struct metric_name *m, double value)
{
    if (!isnan(value)) {
        (w->form == EXPOSE_WRITE ? add_series : add_line)(w, m, round(value * 1e5) / 1e5);
        w->latest = m->name;
    }
    w->labels.length = 0;
}

void metric_writer_finish(struct metric_writer *w)
{
    if (w->form == EXPOSE_WRITE)
        remote_write_pack(&w->unpacked, w->out);
    buffer_release(&w->labels);
    buffer_release(&w->key);
    buffer_release(&w->scratch);
    buffer_release(&w->unpacked);
}
