#include "scheduler/slurm_guess.h"

#include "base/hostlist.h"

enum { MOST_ROWS = 2000, MOST_COLUMNS = 200, NONE = -1, SEVERAL = -2 };

/* The first rows, and the columns found so far. */
struct sample {
    struct text delimiter;
    slurm_cells cells;
    int width, rows;
    int id, raw_id, state, submit, start, end, tres, per_node, hosts;
};

/* Content cannot tell a user from an account, but these collectors always ask in one order. */
static const char *const known_layouts[] = {
    /* Sonar's sacct. */
    "JobID,JobIDRaw,User,Account,State,Start,End,,,,,,ElapsedRaw,,,,,,,,,,Submit,,,,,NodeList,"
    "Partition,AllocTRES,,JobName",
    /* GPU Cluster Monitoring's squeue. */
    "TRES_PER_NODE,,JobID,JobIDRaw,JobName,,,,,State,User,,Nodes,,,NodeList,,,Start,Submit,"
    "Eligible,"
    ",,Comment,Partition,Account,,Reason,TRES_ALLOC,,,,,,",
};

static struct text cell(const struct sample *s, int row, int column)
{
    return text_trim(s->cells.items[row * s->width + column]);
}

static enum slurm_state state_of(const struct sample *s, int row)
{
    return slurm_state_of(cell(s, row, s->state));
}

/* TIME_NONE for a cell that is unset, and TIME_NEVER for one that is no time. */
static int64_t time_of(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column);
    int64_t time_ms;
    bool is_number = text_all_digits(t) && (t.length != 10 || t.at[0] > '2');
    return !is_number && slurm_parse_time(t, &(struct zone){0}, TIME_NONE, &time_ms) ? time_ms
                                                                                     : TIME_NEVER;
}

typedef bool cell_test(const struct sample *s, int row, int column);

static int count_rows(const struct sample *s, int column, cell_test *test)
{
    int count = 0;
    for (int row = 0; row < s->rows; row++)
        count += test(s, row, column);
    return count;
}

static bool is_set(const struct sample *s, int row, int column)
{
    return !slurm_is_unset(cell(s, row, column));
}

/* Whether the column has values, and they all fit. */
static bool fits(const struct sample *s, int column, cell_test *test)
{
    return count_rows(s, column, test) == s->rows && count_rows(s, column, is_set);
}

static int find_only(const struct sample *s, cell_test *test)
{
    int found = NONE;
    for (int column = 0; column < s->width; column++)
        if (fits(s, column, test))
            found = found == NONE ? column : SEVERAL;
    return found;
}

static bool is_state(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column), word = text_word(&t);
    for (size_t i = 0; i < word.length; i++)
        if (!(word.at[i] >= 'A' && word.at[i] <= 'Z') && word.at[i] != '_')
            return false;
    return slurm_state_of(word) != SLURM_NO_STATE;
}

static bool is_id(const struct sample *s, int row, int column)
{
    return slurm_is_job_id(cell(s, row, column));
}

static bool is_compound_id(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column);
    return text_has(t, "_") || text_has(t, "+");
}

static bool is_twin_of_next(const struct sample *s, int row, int column)
{
    return is_id(s, row, column) && is_id(s, row, column + 1) &&
           (is_compound_id(s, row, column) || is_compound_id(s, row, column + 1) ||
            text_equal(cell(s, row, column), cell(s, row, column + 1)));
}

static bool is_time(const struct sample *s, int row, int column)
{
    return time_of(s, row, column) != TIME_NEVER;
}

static bool is_tres(const struct sample *s, int row, int column)
{
    return !is_set(s, row, column) ||
           slurm_parse_count(slurm_tres_value(cell(s, row, column), "node"));
}

static bool is_per_node(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column);
    return !is_set(s, row, column) ||
           (!text_has(t, "=") && (text_starts(t, "gres") || text_starts(t, "gpu:")));
}

static bool is_hosts(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column);
    if (!is_set(s, row, column) || t.at[0] == '(')
        return state_of(s, row) != SLURM_RUNNING;
    bool has_digit = false;
    for (size_t i = 0; i < t.length; i++)
        has_digit |= is_digit(t.at[i]);
    if (state_of(s, row) == SLURM_PENDING || !is_letter(t.at[0]) || !has_digit ||
        text_has(t, "=") || text_has(t, "/") || text_has(t, ":") || text_has(t, " "))
        return false;
    int nodes =
        s->tres < 0 ? 0 : slurm_parse_count(slurm_tres_value(cell(s, row, s->tres), "node"));
    int hosts = hostlist_count(t);
    return hosts >= 0 && (!nodes || nodes == hosts);
}

static bool is_sure_sign_of_hosts(const struct sample *s, int row, int column)
{
    return text_has(cell(s, row, column), "[") || text_is(cell(s, row, column), "None assigned");
}

static struct text find_delimiter(struct text line)
{
    const char *bar = line.length ? memchr(line.at, '|', line.length) : NULL;
    if (!bar)
        return text_of(text_has(line, "\t") ? "\t" : ";");
    struct text pair = {bar, bar + 1 < line.at + line.length ? 2 : 1};
    return pair.length == 2 && strchr("#$%&@^~!", bar[1]) ? pair : (struct text){bar, 1};
}

static void find_ids(struct sample *s)
{
    s->id = s->raw_id = NONE;
    for (int column = 0; column < s->width && s->id == NONE; column++)
        if (fits(s, column, is_id) && count_rows(s, column, is_compound_id))
            s->id = column;
    if (s->id == NONE && fits(s, 0, is_id))
        s->id = 0;
    for (int column = 0; column + 1 < s->width && s->id == NONE; column++)
        if (cell(s, 0, column).length > 4 && fits(s, column, is_twin_of_next))
            s->id = column;
    if (s->id == NONE)
        return;
    if (s->id + 1 < s->width && fits(s, s->id, is_twin_of_next))
        s->raw_id = s->id + 1;
}

/* Rows of another width than the first are left out: users' text may have broken them. */
static bool take_sample(struct sample *s, struct text text)
{
    slurm_cells row = {0};
    int lines = 0;
    for (text = text_trim(text); text.length && lines < MOST_ROWS; lines++) {
        struct text line = text_cut(&text, '\n');
        if (!lines)
            s->delimiter = find_delimiter(line);
        slurm_split(line, s->delimiter, &row);
        s->width = lines ? s->width : (int)MIN(row.count, MOST_COLUMNS);
        /* The last may be cut short. */
        if (row.count != (size_t)s->width || (!text.length && lines > 100))
            continue;
        for (size_t i = 0; i < row.count; i++)
            ARRAY_PUSH(s->cells, row.items[i]);
        s->rows++;
    }
    free(row.items);
    if (s->width < 4 || s->rows * 2 < lines)
        return false;
    s->state = find_only(s, is_state);
    find_ids(s);
    return s->state != NONE && s->id != NONE && find_only(s, is_time) != NONE;
}

bool slurm_guess_recognises(struct text start)
{
    struct sample s = {0};
    bool found = take_sample(&s, start);
    free(s.cells.items);
    return found;
}

/* Whether column a is never after b, in the rows of jobs that have left the queue. */
static bool precedes(const struct sample *s, int a, int b)
{
    for (int row = 0; row < s->rows; row++)
        if (state_of(s, row) != SLURM_PENDING && is_set(s, row, b) &&
            time_of(s, row, a) > time_of(s, row, b))
            return false;
    return true;
}

static bool is_end(const struct sample *s, int row, int column)
{
    struct text t = cell(s, row, column);
    return state_of(s, row) == SLURM_ENDED ? is_set(s, row, column) && is_time(s, row, column)
                                           : text_is(t, "Unknown");
}

static bool is_start(const struct sample *s, int row, int column)
{
    return is_time(s, row, column) && (is_set(s, row, column) || state_of(s, row) != SLURM_RUNNING);
}

/* The latest of the columns that fit, or the earliest. Those already placed are left out. */
static int find_extreme(const struct sample *s, cell_test *test, bool latest)
{
    int found = NONE;
    for (int c = 0; c < s->width; c++)
        if (c != s->end && c != s->start && count_rows(s, c, test) == s->rows &&
            (test == is_end || count_rows(s, c, is_set)) &&
            (found == NONE || !(latest ? precedes(s, c, found) : precedes(s, found, c))))
            found = c;
    return found;
}

/* A time limit is in whole minutes, so a column that is always so far from another may be the end
 * that squeue expects, and not a start. */
static bool may_be_expected_end(const struct sample *s, int column)
{
    for (int other = 0; other < s->width; other++) {
        bool is_limit = other != column && fits(s, other, is_time);
        for (int row = 0; is_limit && row < s->rows; row++) {
            int64_t apart_ms = time_of(s, row, column) - time_of(s, row, other);
            is_limit =
                state_of(s, row) != SLURM_RUNNING || (apart_ms > 0 && apart_ms % MINUTE_MS == 0);
        }
        if (is_limit)
            return true;
    }
    return false;
}

/* sacct gives a waiting job no start, so a time that every one has is when it was submitted. */
static bool is_dated_wait(const struct sample *s, int row, int column)
{
    return state_of(s, row) == SLURM_PENDING && is_set(s, row, column);
}

static const char *find_times(struct sample *s)
{
    s->start = s->end = NONE;
    s->end = find_extreme(s, is_end, true);
    s->start = find_extreme(s, is_start, true);
    s->submit = find_extreme(s, is_time, false);
    if (s->start == NONE ||
        (s->end == NONE ? may_be_expected_end(s, s->start)
                        : count_rows(s, s->start, is_dated_wait) || !precedes(s, s->start, s->end)))
        return "start";
    return NULL;
}

/* Where both requested and allocated TRES are there, the latter is never the less. */
static int find_tres(const struct sample *s)
{
    int found = NONE;
    int64_t most = -1;
    for (int column = 0; column < s->width; column++) {
        int64_t gpus = 0;
        if (!fits(s, column, is_tres))
            continue;
        for (int row = 0; row < s->rows; row++)
            if (state_of(s, row) != SLURM_PENDING && is_set(s, row, s->start))
                gpus += slurm_gpus_parse(cell(s, row, column)).total;
        if (gpus > most) {
            most = gpus;
            found = column;
        }
    }
    return found;
}

/* Gives what is left in doubt, or NULL. */
static const char *find_columns(struct sample *s)
{
    const char *doubt = s->state < 0 ? "state" : find_times(s);
    if (doubt)
        return doubt;
    s->tres = find_tres(s);
    s->per_node = find_only(s, is_per_node);
    s->hosts = find_only(s, is_hosts);
    for (int column = 0; s->hosts == SEVERAL && column < s->width; column++)
        if (fits(s, column, is_hosts) && count_rows(s, column, is_sure_sign_of_hosts))
            s->hosts = column;
    return s->hosts < 0 ? "node list" : NULL;
}

static bool use_known_layout(const struct sample *s, struct slurm_table *table)
{
    for (size_t i = 0; i < COUNT_OF(known_layouts); i++) {
        slurm_table_lay_out(table, known_layouts[i], s->delimiter);
        const enum slurm_field *fields = table->layout.fields.items;
        bool is_it = table->layout.fields.count == (size_t)s->width;
        for (int c = 0; is_it && c < s->width; c++) {
            cell_test *test = fields[c] == SLURM_ID || fields[c] == SLURM_RAW_ID    ? is_id
                              : fields[c] == SLURM_STATE                            ? is_state
                              : fields[c] >= SLURM_SUBMIT && fields[c] <= SLURM_END ? is_time
                              : fields[c] == SLURM_TRES                             ? is_tres
                                                                                    : NULL;
            is_it = !test || count_rows(s, c, test) == s->rows;
        }
        if (is_it)
            return true;
    }
    return false;
}

static void use_columns(const struct sample *s, struct slurm_table *table)
{
    const struct {
        int column;
        enum slurm_field field;
    } found[] = {{s->id, SLURM_ID},         {s->raw_id, SLURM_RAW_ID},     {s->state, SLURM_STATE},
                 {s->submit, SLURM_SUBMIT}, {s->start, SLURM_START},       {s->end, SLURM_END},
                 {s->tres, SLURM_TRES},     {s->per_node, SLURM_PER_NODE}, {s->hosts, SLURM_HOSTS}};
    table->blank = (struct slurm_record){.from_controller = s->end == NONE};
    table->layout.fields.count = 0;
    for (int column = 0; column < s->width; column++)
        ARRAY_PUSH(table->layout.fields, SLURM_OTHER);
    for (size_t i = 0; i < COUNT_OF(found); i++)
        if (found[i].column >= 0)
            table->layout.fields.items[found[i].column] = found[i].field;
}

int slurm_guess_layout(struct slurm_reading *r, struct slurm_table *table, struct text text,
                       struct error *err)
{
    struct sample s = {0};
    const char *doubt = take_sample(&s, text) ? NULL : "id";
    if (!doubt && !use_known_layout(&s, table) && !(doubt = find_columns(&s))) {
        use_columns(&s, table);
        string_list_format(&r->roster->warnings,
                           "Slurm output with no heading: column %d was taken for the start and "
                           "column %d for the nodes, and users and accounts are not known; save "
                           "it with its heading",
                           s.start + 1, s.hosts + 1);
    }
    table->format = table->blank.from_controller ? "squeue" : "sacct";
    free(s.cells.items);
    return doubt ? error_set(err,
                             "this Slurm output has no heading, and it is not clear which column "
                             "has a job's %s; " SLURM_SAVE_ADVICE,
                             doubt)
                 : 0;
}
