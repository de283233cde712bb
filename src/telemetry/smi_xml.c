/* smi_xml.c - nvidia-smi -q -x: one document, or many in a row. */
#include <expat.h>
#include <stdio.h>

#include "telemetry/formats.h"

enum { MOST_DEPTH = 32, MOST_ELEMENT_BYTES = 2 * LIMIT_LABEL_BYTES };
/* Expat reads an open tag again for each line that is added to it. */
enum { MOST_LINES_WITHOUT_ELEMENT = 32 };

struct state {
    XML_Parser parser; /* NULL between documents. */
    struct reader *reader;
    int depth, gpus_seen, lines_without_element;
    bool in_gpu, ended, refused;
    char section[40]; /* The child of <gpu> that is open. */
    struct buffer text;
    struct record gpu;
    int64_t time_ms;
};

static bool is_marked(const struct file_head *head)
{
    return head_has(head, "<nvidia_smi_log");
}

static void end_document(struct state *s)
{
    XML_ParserFree(s->parser);
    s->parser = NULL;
}

static void close_state(void *state)
{
    struct state *s = state;
    end_document(s);
    buffer_release(&s->text);
    record_release(&s->gpu);
    free(s);
}

static void start_element(void *state, const char *name, const char **attributes)
{
    struct state *s = state;
    s->text.length = 0;
    s->lines_without_element = 0;
    s->depth++;
    if (s->depth > MOST_DEPTH) {
        XML_StopParser(s->parser, XML_FALSE);
    } else if (s->depth == 3) {
        snprintf(s->section, sizeof s->section, "%s", name);
    } else if (s->depth == 2 && strcmp(name, "gpu") == 0) {
        /* The index is the place in the document; minor_number is another numbering. */
        char index[16];
        snprintf(index, sizeof index, "%d", s->gpus_seen++);
        s->in_gpu = true;
        record_clear(&s->gpu);
        record_set_label(&s->gpu, LABEL_INDEX, text_of(index));
        if (attributes[0] && strcmp(attributes[0], "id") == 0)
            record_set_label(&s->gpu, LABEL_BUS, text_of(attributes[1]));
    }
}

static void add_text(void *state, const char *text, int length)
{
    struct state *s = state;
    if (s->text.length < MOST_ELEMENT_BYTES)
        buffer_add(&s->text, text, (size_t)length);
}

static void read_gpu_element(struct state *s, struct text name, struct text value)
{
    struct text section = text_of(s->section);
    if (s->depth == 3 && text_is_any(name, "product_name|uuid|serial|display_active"))
        record_set(&s->gpu, field_find(name, (struct unit){0}), value);
    if (s->depth == 3 && text_is(name, "minor_number") && text_all_digits(value))
        record_set_label(&s->gpu, LABEL_MINOR, value);
    if (s->depth != 4)
        return;
    if (text_is(section, "fb_memory_usage") && text_is_any(name, "used|total")) {
        record_set_signal(&s->gpu, text_is(name, "used") ? SIGNAL_MEMORY_USED : SIGNAL_MEMORY_TOTAL,
                          value);
    } else if (text_is_any(section, "utilization|power_readings|gpu_power_readings|clocks|pci")) {
        struct field f = field_find(name, cell_unit(value));
        if (f.kind == FIELD_SIGNAL)
            record_set(&s->gpu, f, value);
    }
}

static void read_timestamp(struct state *s, struct text value)
{
    struct date date;
    s->gpus_seen = 0;
    if (stamp_parse(value, s->reader->options->date_order, &date))
        s->time_ms = reader_place(s->reader, date, 0);
}

static void end_element(void *state, const char *name)
{
    struct state *s = state;
    struct text value = text_trim(text_of(buffer_string(&s->text)));
    if (s->depth == 1) {
        s->ended = true;
    } else if (s->depth == 2 && s->in_gpu) {
        s->in_gpu = false;
        s->refused = reader_add_record(s->reader, &s->gpu, s->time_ms) < 0;
    } else if (s->depth == 2 && strcmp(name, "timestamp") == 0) {
        read_timestamp(s, value);
    } else if (s->in_gpu) {
        read_gpu_element(s, text_of(name), value);
    }
    s->depth--;
    if (s->ended || s->refused)
        XML_StopParser(s->parser, XML_FALSE);
}

/* Parsing starts at the root element, so no DOCTYPE is read and no entity can be defined. */
static void start_document(struct state *s, struct reader *r)
{
    s->parser = XML_ParserCreate("UTF-8");
    if (!s->parser)
        abort();
    XML_SetUserData(s->parser, s);
    XML_SetElementHandler(s->parser, start_element, end_element);
    XML_SetCharacterDataHandler(s->parser, add_text);
    s->reader = r;
    s->depth = s->gpus_seen = s->lines_without_element = 0;
    s->in_gpu = s->ended = false;
    s->time_ms = TIME_NONE;
}

static int abandon_document(struct reader *r)
{
    struct state *s = r->state;
    if (!s->parser)
        return 0;
    end_document(s);
    return reader_skip(r,
                       "the XML is damaged or cut here, so the rest of that document was left out");
}

static int feed(struct reader *r, struct text part)
{
    struct state *s = r->state;
    if (!s->parser)
        return 0;
    bool parsed = XML_Parse(s->parser, part.at, (int)part.length, XML_FALSE) == XML_STATUS_OK &&
                  XML_Parse(s->parser, "\n", 1, XML_FALSE) == XML_STATUS_OK;
    if (s->refused)
        return -1;
    if (s->ended)
        end_document(s);
    return parsed && s->lines_without_element++ <= MOST_LINES_WITHOUT_ELEMENT ? 0
                                                                              : abandon_document(r);
}

static int read_line(struct reader *r, struct text line)
{
    static const char root[] = "<nvidia_smi_log";
    struct state *s = r->state;
    r->stateful = true;
    if (!s->parser && reader_take_stamp(r, line))
        return 0;
    for (size_t from = 0;; from = 1) {
        const char *next = memmem(line.at + from, line.length - from, root, sizeof root - 1);
        if (feed(r, next ? text_between(line.at, next) : line) < 0)
            return -1;
        if (!next)
            return 0;
        abandon_document(r);
        start_document(s, r);
        line = text_after(line, (size_t)(next - line.at));
    }
}

const struct format smi_xml_format = {
    .name = "nvidia-smi XML",
    .snapshot_lines = SIZE_MAX,
    .is_marked = is_marked,
    .state_size = sizeof(struct state),
    .close = close_state,
    .line = read_line,
    .finish = abandon_document,
};
