#include "scheduler/slurm_table.h"

enum { MOST_LEADING_LINES = 10, MOST_COLUMNS = 400 };

static bool is_name_part(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == '(' || c == ')' || c == '"';
}

/* What follows the first heading. Empty if that is only spaces. */
static struct text find_delimiter(struct text heading)
{
    struct text t = text_trim(heading);
    size_t from = 0, to;
    while (from < t.length && is_name_part(t.at[from]))
        from++;
    while (from < t.length && t.at[from] == ' ')
        from++;
    for (to = from; to < t.length && !is_name_part(t.at[to]) && t.at[to] != ' ';)
        to++;
    return (struct text){t.at + from, to - from};
}

static void name_columns(struct slurm_table *table, const slurm_cells *names)
{
    struct slurm_layout *layout = &table->layout;
    bool is_squeue = false;
    layout->fields.count = 0;
    for (size_t i = 0; i < names->count; i++) {
        struct text name = text_trim(names->items[i]);
        enum slurm_field field = slurm_field_named(name);
        is_squeue |= text_has(name, "_TIME") || text_starts(name, "TRES_") || text_is(name, "ST");
        ARRAY_PUSH(layout->fields,
                   field == SLURM_ID && slurm_layout_has(layout, SLURM_ID) ? SLURM_RAW_ID : field);
    }
    table->blank.from_controller = is_squeue;
    table->blank.tells_eligible = slurm_layout_has(layout, SLURM_ELIGIBLE);
    table->blank.tells_requests = slurm_layout_has(layout, SLURM_PER_JOB) &&
                                  slurm_layout_has(layout, SLURM_PER_NODE) &&
                                  slurm_layout_has(layout, SLURM_PER_TASK);
}

void slurm_table_lay_out(struct slurm_table *table, const char *names, struct text delimiter)
{
    slurm_cells cells = {0};
    slurm_split(text_of(names), text_of(","), &cells);
    name_columns(table, &cells);
    table->layout.delimiter = delimiter;
    free(cells.items);
}

/* Tables of GPU telemetry may have a job's id too, but also a GPU's readings. */
static bool is_telemetry(struct text heading)
{
    static const char *const words[] = {"util", "power", "memory.", "DCGM", "timestamp", "gpu_"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_has(heading, words[i]))
            return true;
    return false;
}

static const char *name_format(struct slurm_table *table)
{
    const struct slurm_layout *layout = &table->layout;
    size_t known = 0;
    for (size_t i = 0; i < layout->fields.count; i++)
        known += layout->fields.items[i] != SLURM_OTHER;
    if (known < 3 || known * 8 < layout->fields.count || layout->fields.count > MOST_COLUMNS ||
        is_telemetry(layout->heading))
        return NULL;
    table->blank.kind = SLURM_JOB;
    if (slurm_layout_has(layout, SLURM_ID) || slurm_layout_has(layout, SLURM_RAW_ID))
        return table->blank.from_controller ? "squeue" : "sacct";
    table->blank.kind = slurm_layout_has(layout, SLURM_NAME) ? SLURM_RESERVATION : SLURM_EVENT;
    return text_has(layout->heading, "TimeStart") ? "sacctmgr" : NULL;
}

/* Lays the table out by the line, if that is a heading. */
static bool read_heading(struct slurm_table *table, struct text line)
{
    struct slurm_table found = {.amend = table->amend, .context = table->context};
    slurm_cells names = {0};
    if (line.length > 8192 || (!text_has(line, "JobID") && !text_has(line, "TimeStart")))
        return false;
    found.layout.heading = line;
    found.layout.delimiter = find_delimiter(line);
    slurm_split(line, found.layout.delimiter, &names);
    name_columns(&found, &names);
    free(names.items);
    found.format = name_format(&found);
    slurm_table_release(found.format ? table : &found);
    if (found.format)
        *table = found;
    return found.format != NULL;
}

static bool find_heading(struct slurm_table *table, struct slurm_lines *lines)
{
    while (lines->rest.length && lines->number < MOST_LEADING_LINES)
        if (read_heading(table, slurm_take_line(lines)))
            return true;
    return false;
}

bool slurm_table_recognises(struct text start)
{
    struct slurm_table table = {0};
    bool found = find_heading(&table, &(struct slurm_lines){start, 0});
    slurm_table_release(&table);
    return found;
}

static int check_columns(const struct slurm_table *table, struct error *err)
{
    const struct slurm_layout *layout = &table->layout;
    bool has_end = slurm_layout_has(layout, SLURM_END);
    if (table->blank.kind == SLURM_JOB) {
        const char *lacking =
            !slurm_layout_has(layout, SLURM_START) ? "start times"
            : !slurm_layout_has(layout, SLURM_STATE) && !has_end && !table->blank.from_controller
                ? "states or end times"
                : NULL;
        return lacking ? error_set(err, "this %s output has no %s; " SLURM_SAVE_ADVICE,
                                   table->format, lacking)
                       : 0;
    }
    bool is_event = table->blank.kind == SLURM_EVENT;
    if (has_end && slurm_layout_has(layout, SLURM_NODE_NAME) &&
        (is_event || slurm_layout_has(layout, SLURM_FLAGS)))
        return 0;
    return error_set(err, "this sacctmgr output lacks columns; save it with: sacctmgr -P show %s",
                     is_event ? "event format=Cluster,NodeName,Start,End,State,Reason"
                              : "reservation format=Cluster,Name,Start,End,NodeName,Flags,TRES");
}

static bool is_made_of(struct text line, const char *characters)
{
    for (size_t i = 0; i < line.length; i++)
        if (!strchr(characters, line.at[i]))
            return false;
    return true;
}

static void note_queue(struct slurm_reading *r, const struct slurm_table *table)
{
    const struct slurm_layout *layout = &table->layout;
    r->roster->knows_queue |=
        table->blank.kind == SLURM_JOB && table->blank.tells_eligible &&
        (table->blank.from_controller || slurm_layout_has(layout, SLURM_REQUESTED_TRES));
}

void slurm_table_read_rows(struct slurm_reading *r, struct slurm_table *table, struct text rows)
{
    slurm_cells cells = {0};
    note_queue(r, table);
    for (struct slurm_lines lines = {rows, 0}; lines.rest.length && !slurm_is_refused(r);) {
        struct text line = slurm_take_line(&lines);
        if (text_trim(line).length)
            slurm_read_row(r, table, line, &lines, &cells);
    }
    free(cells.items);
}

static int begin_table(struct slurm_reading *r, struct slurm_table *table,
                       struct slurm_lines *lines, struct error *err)
{
    struct text next = slurm_take_line(&(struct slurm_lines){lines->rest, 0});
    if (text_starts(next, "-") && is_made_of(next, "- "))
        table->layout.ruler = slurm_take_line(lines);
    note_queue(r, table);
    return check_columns(table, err);
}

int slurm_table_read(struct slurm_reading *r, struct slurm_table *table, struct text text,
                     struct error *err)
{
    struct slurm_lines lines = {text, 0};
    slurm_cells cells = {0};
    int rc = find_heading(table, &lines) ? begin_table(r, table, &lines, err)
                                         : error_set(err, "no heading of Slurm's was found");
    while (rc == 0 && lines.rest.length) {
        struct text line = slurm_take_line(&lines);
        /* Several tables may have been saved one after another. */
        if (read_heading(table, line))
            rc = begin_table(r, table, &lines, err);
        else if (!is_made_of(line, " \t|,;\""))
            slurm_read_row(r, table, line, &lines, &cells);
    }
    free(cells.items);
    return rc;
}

void slurm_table_release(struct slurm_table *table)
{
    free(table->layout.fields.items);
    table->layout = (struct slurm_layout){0};
}
