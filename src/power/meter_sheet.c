/* meter_sheet.c - readings in a CSV: a row for each reading, or a column for each meter. */
#include "base/sheet.h"
#include "power/channels.h"
#include "telemetry/time_style.h"

enum { MOST_BYTES = 512 << 20, TIME_SAMPLES = 500 };

enum column { TIME, DATE, RACK, PDU, HOST, FEED, CLUSTER, UNIT, WATTS, KW, POWER, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {
    [TIME] = "time|timestamp|datetime|ts|timeutc|timestamputc|unixtime|epoch",
    [DATE] = "date",
    [RACK] = "rack|rackname|rackid|cabinet",
    [PDU] = "pdu|pduname|pduid|meter",
    [HOST] = "host|hostname|node|server|bmc",
    [FEED] = "feed|phase|inlet|side|psu|outlet|circuit",
    [CLUSTER] = "cluster",
    [UNIT] = "unit|units",
    [WATTS] = "w|watts|powerw|powerwatts|activepowerw|loadw|rackpowerw|rackpowerwatts|pdupowerw",
    [KW] = "kw|kilowatts|powerkw|activepowerkw|realpowerkw|loadkw|drawkw|rackpowerkw|pdupowerkw",
    [POWER] = "power|activepower|realpower|load|draw|value|reading",
};

/* A column of readings. */
struct source {
    size_t column;
    double unit;             /* 0 if its heading gives none. */
    struct channel *channel; /* If its heading names its meter. */
};

struct reading {
    struct channels *channels;
    struct sheet sheet;
    size_t columns[COLUMN_COUNT], width;
    ARRAY(struct source) sources;
    bool is_wide;
    struct time_style style;
    enum decimal_mark mark;
    struct buffer scratch;
    struct map by_names; /* Channels. */
};

static struct text cell_of(const struct reading *r, enum column column)
{
    return cells_at(&r->sheet.cells, r->columns[column]);
}

/* Borrowed until the next call. */
static struct text time_of(struct reading *r)
{
    struct text date = cell_of(r, DATE), time = cell_of(r, TIME);
    if (!date.length || !time.length)
        return date.length ? date : time;
    r->scratch.length = 0;
    buffer_format(&r->scratch, "%.*s %.*s", TEXT_ARG(date), TEXT_ARG(time));
    return (struct text){r->scratch.data, r->scratch.length};
}

/* "r1 (kW)", "r1 [W]" or "r1_kw" gives its unit, and is left as "r1". */
static double take_unit(struct text *heading)
{
    struct text unit = *heading;
    while (unit.length && strchr(")]", unit.at[unit.length - 1]))
        unit.length--;
    size_t start = unit.length;
    while (start && is_letter(unit.at[start - 1]))
        start--;
    double watts =
        start && strchr("([_ ", unit.at[start - 1]) ? power_unit(text_after(unit, start)) : 0;
    if (watts > 0)
        *heading = text_trim((struct text){heading->at, start - 1});
    return watts;
}

static void add_wide_column(struct reading *r, size_t column)
{
    const struct site *site = r->channels->site;
    struct text name = cells_at(&r->sheet.cells, column);
    struct source s = {.column = column, .unit = take_unit(&name)};
    struct meter_names names = {.source = text_of("sheet")};
    *(site_find_rack(site, name)        ? &names.rack
      : site_find_bmc(site, name, NULL) ? &names.host
                                        : &names.pdu) = name;
    if (name.length && (s.channel = channels_find(r->channels, &names)))
        ARRAY_PUSH(r->sources, s);
}

static int read_header(struct reading *r, struct error *err)
{
    static const double units[COLUMN_COUNT] = {[WATTS] = 1, [KW] = 1000};
    const size_t *at = r->columns;
    bool has_header =
        sheet_find_header(&r->sheet, column_names, COLUMN_COUNT, 1 << TIME | 1 << DATE, r->columns);
    r->width = r->sheet.cells.width;
    r->is_wide = at[RACK] == NO_COLUMN && at[PDU] == NO_COLUMN && at[HOST] == NO_COLUMN;
    for (int c = WATTS; !r->is_wide && !r->sources.count && c < COLUMN_COUNT; c++)
        if (at[c] != NO_COLUMN)
            ARRAY_PUSH(r->sources, (struct source){.column = at[c], .unit = units[c]});
    for (size_t i = 0; has_header && r->is_wide && i < r->sheet.cells.list.count; i++)
        if (i != at[TIME] && i != at[DATE])
            add_wide_column(r, i);
    if (r->sources.count)
        return 0;
    return error_set(err, "expected a header such as \"time,rack,kw\", \"time,pdu,watts\" or "
                          "\"time,host,watts\"; or \"time\", then racks that are on the map");
}

/* Looks at rows from all over the file, for how it spells times and numbers. */
static int learn_style(struct reading *r, struct error *err)
{
    struct text top = r->sheet.rest;
    int64_t line = r->sheet.line;
    struct mark_votes votes = {0};
    string_list times = {0};
    while (sheet_next(&r->sheet)) {
        struct text time = time_of(r);
        string_list_format(&times, "%.*s", TEXT_ARG(time));
        for (size_t i = 0; i < r->sources.count; i++)
            mark_vote(&votes, cells_at(&r->sheet.cells, r->sources.items[i].column));
        size_t skipped = top.length > 64 * TIME_SAMPLES ? top.length / TIME_SAMPLES : 0;
        r->sheet.rest = text_after(r->sheet.rest, MIN(skipped, r->sheet.rest.length));
        if (skipped)
            text_cut(&r->sheet.rest, '\n');
    }
    r->sheet.rest = top;
    r->sheet.line = line;
    r->mark = mark_decide(votes, r->sheet.delimiter);
    /* Watts are seldom written to three places, and kilowatts seldom pass a thousand. */
    if (!votes.points && !votes.commas && r->sources.items[0].unit > 0)
        r->mark = r->sources.items[0].unit > 1 ? MARK_FRACTIONS
                  : r->mark == MARK_FRACTIONS  ? MARK_THOUSANDS
                                               : r->mark;
    struct read_options options = {.date_order = r->channels->settings->date_order};
    int rc = time_style_infer(&r->style, &times, &options, err);
    string_list_release(&times);
    return rc;
}

/* Each combination of names is looked up on the map once. */
static struct channel *find_channel(struct reading *r)
{
    struct meter_names names = {cell_of(r, RACK),    cell_of(r, PDU),  cell_of(r, HOST),
                                cell_of(r, CLUSTER), text_of("sheet"), cell_of(r, FEED)};
    r->scratch.length = 0;
    for (int c = RACK; c <= CLUSTER; c++) {
        buffer_add(&r->scratch, cell_of(r, (enum column)c).at, cell_of(r, (enum column)c).length);
        buffer_add_char(&r->scratch, '\n');
    }
    struct map_entry *entry =
        map_put(&r->by_names, (struct text){r->scratch.data, r->scratch.length});
    if (!entry->value)
        entry->value = channels_find(r->channels, &names);
    return entry->value;
}

/* Returns what is wrong with the row, or NULL. */
static const char *read_row(struct reading *r)
{
    struct date date;
    if (r->sheet.cells.list.count > r->width)
        return "it has more cells than the header";
    if (!time_style_read(&r->style, time_of(r), &date) || !date.has_day ||
        r->style.kind == TIME_ELAPSED)
        return "expected a date and a time, such as 2026-03-14 10:00";
    if (!r->is_wide && !cell_of(r, RACK).length && !cell_of(r, PDU).length &&
        !cell_of(r, HOST).length)
        return "it names no rack, PDU or host";
    date.ms -= date.zoned ? 0 : zone_offsets_at(r->channels->zone, date.ms).first_ms;
    const char *why = NULL;
    for (const struct source *s = r->sources.items; s && s < r->sources.items + r->sources.count;
         s++) {
        struct text cell = cells_at(&r->sheet.cells, s->column);
        double watts, unit = s->unit > 0 ? s->unit : power_unit(cell_of(r, UNIT));
        if (power_parse(cell, r->mark, unit, &watts))
            channels_add(r->channels, r->is_wide ? s->channel : find_channel(r), date.ms, watts);
        else if (power_parse(cell, r->mark, 1, &watts))
            why = "the reading has no unit; put \"(W)\" or \"(kW)\" in its column's heading";
        else if (cell.length && !text_is_any(cell, "N/A|NA|NaN|null|none|-|--|#N/A"))
            why = "expected a reading in W or kW";
    }
    return why;
}

static int read_rows(struct reading *r, const char *path, struct error *err)
{
    int64_t rows = 0, damaged = 0, first_line = 0;
    const char *first_why = NULL;
    for (; sheet_next(&r->sheet) && !r->channels->is_full; rows++) {
        const char *why = read_row(r);
        if (why && !damaged++) {
            first_why = why;
            first_line = r->sheet.line;
        }
    }
    if (damaged * 2 > rows)
        return error_set(err, "line %lld: %s", (long long)first_line, first_why);
    channels_warn_of_damage(r->channels, path, damaged, first_line, first_why);
    return rows || r->channels->is_full ? 0 : error_set(err, "it has a header, but no readings");
}

int meter_sheet_read(struct channels *c, struct inflow *stream, const char *path, struct error *err)
{
    struct reading r = {.channels = c};
    int rc = sheet_read(&r.sheet, stream, MOST_BYTES, err);
    if (rc == 0)
        rc = read_header(&r, err) < 0 || learn_style(&r, err) < 0 ? -1 : read_rows(&r, path, err);
    sheet_close(&r.sheet);
    free(r.sources.items);
    buffer_release(&r.scratch);
    map_release(&r.by_names, NULL);
    return rc;
}
