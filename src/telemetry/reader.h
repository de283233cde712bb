/* reader.h - what every format's reader is given, and how it reports samples and damage. */
#ifndef GPUREAP_TELEMETRY_READER_H
#define GPUREAP_TELEMETRY_READER_H

#include "base/date.h"
#include "base/map.h"
#include "model/input.h"
#include "model/settings.h"
#include "telemetry/clock.h"
#include "telemetry/row.h"

#define LIMIT_LINE_BYTES (1 << 20)

/* Takes the files that are no telemetry and are read whole, from any thread. */
struct document_reader {
    bool (*recognises)(struct text start);
    int (*read)(void *context, struct text whole, const char **format, struct input_counts *counts,
                struct error *err);
    void *context;
};

#define LIMIT_DOCUMENT_BYTES (1 << 30)

struct read_options {
    const struct settings *settings;
    struct document_reader documents; /* Optional. */
    struct zone zone;
    enum date_order date_order;
    ARRAY(struct column_choice) columns;
    bool has_no_margin;  /* Ask servers for the period alone, and not for what stands into it. */
    bool host_per_file;  /* Each file is a host of its own, whatever its name. */
    char *host;          /* For input that names none; NULL to go by the files' paths. */
    int64_t gpus;        /* How many take turns in a table with no index; 0 to work it out. */
    int64_t interval_ms; /* Between rows that have no time; 0 to leave them without. */
    int64_t start_ms;    /* The first row's time, where the rows give no date; or 0. */
};

/* Remarks on how a file was read, each made once. */
enum note {
    NOTE_UNTIMED = 1 << 0,
    NOTE_NO_DATE = 1 << 1,
    NOTE_CUT_STREAM = 1 << 2,
    NOTE_SHARED_STAMP = 1 << 3,
};

struct tally {
    struct input_counts counts;
    int64_t samples;             /* Rows that told of a GPU. */
    int64_t advances, reversals; /* Steps of time from row to row, where no row names its GPU. */
    int64_t first_reversal_line;
    unsigned notes;
};

enum { BATCH_WORDS = 2048 };

struct reader {
    const struct read_options *options;
    const void *plan; /* What the format learnt from the file's head. Shared, so read-only. */
    void *state;      /* The format's own. */
    struct sink *sink;
    const char *path, *origin;

    /* A file is read in chunks, out of turn, by several readers. One that learns something that
     * later lines depend on sets this, and is then given the rest of the file in order. */
    bool stateful;
    bool at_start;     /* In the first chunk, where `line` is the true line number. */
    bool unterminated; /* The line is the last and has no line end, so it may be cut. */
    int64_t line;

    struct clock clock;
    int64_t stamp_ms; /* From the latest line that was a date alone; or TIME_NONE. */
    int64_t stamps;
    int64_t last_time_of_day_ms, days_ms;
    /* How many samples with no time of their own each series has had: since the date line, or
     * else in all files, which share the latter if an interval was given. */
    struct map turns, *all_turns;

    struct tally tally;
    struct error err; /* Once set, it refuses the file. */
    size_t used;
    int64_t words[BATCH_WORDS];
};

/* The first lines of a file and, where it can be had, the last. */
struct file_head {
    ARRAY(struct text) lines;
    size_t first_count; /* The rest are from the end of the file. */
    bool whole;         /* The first lines are the whole file. */
    bool unterminated;  /* The last of `lines` has no line end. */
    const char *path;
};

struct format {
    const char *name;
    size_t snapshot_lines; /* Up to this long, a file may be one moment, timed by its name. */
    /* A format has one of these two. The first is for those that need no plan. */
    bool (*is_marked)(const struct file_head *head);
    /* 1 with *plan set, 0 for another format, or -1 for this format but unreadable. */
    int (*recognise)(const struct file_head *head, const struct read_options *options, void **plan,
                     struct error *err);
    void (*release_plan)(void *plan); /* NULL: free does. */
    /* The state starts as this many zeros, unless `open` makes it. `close` frees it. */
    size_t state_size;
    void *(*open)(const void *plan);
    void (*close)(void *state);
    /* The line has no line end, and SCAN_SLACK readable bytes behind it. -1 refuses the file. */
    int (*line)(struct reader *r, struct text line);
    /* Optional. Reads the lines that it expects, from `at` on, with no need to find their ends
     * first. Takes only lines that start before `stop` and end before `end`, counts them in
     * r->line, and returns the first that it leaves. */
    const char *(*expected_lines)(struct reader *r, const char *at, const char *stop,
                                  const char *end);
    /* Optional. The part of a line that those of one moment share. Chunks end where it changes. */
    struct text (*moment)(struct text line);
    /* Optional. Called at the end of each chunk, to hand over whatever was held back. */
    void (*end_chunk)(struct reader *r);
    /* Optional. Called at the end of the file on the stateful reader, if there is one. */
    int (*finish)(struct reader *r);
    /* Optional. Checks the whole file's tally, and says what was assumed in reading it. */
    int (*review)(const void *plan, const struct tally *tally, string_list *remarks,
                  struct error *err);
};

/* Counts the line as damaged. `why` outlives the audit. Returns 0: damage refuses no file. */
int reader_skip(struct reader *r, const char *why);
int reader_skip_line(struct reader *r, int64_t line, const char *why);
void reader_drop(struct reader *r, int count);

/* The UTC time of a date read from the file. `series` is as for clock_place. */
int64_t reader_place(struct reader *r, struct date date, uint64_t series);
/* The line without what people put around a date: "# ", "=== ", "Timestamp: ". */
struct text stamp_text(struct text line);
/* Whether the line is a date and time alone, as `date` prints in a loop. */
bool stamp_parse(struct text line, enum date_order order, struct date *date);
/* If so, it becomes the time of the samples that follow. */
bool reader_take_stamp(struct reader *r, struct text line);
/* The time of the series' next sample, which has none of its own; it may be TIME_NONE. Time moves
 * on after each `per_turn` of its samples. `host` is from reader_host. */
int64_t reader_implied_time(struct reader *r, uint64_t host, uint64_t series, int per_turn);
uint64_t reader_host(const struct reader *r, const struct labels *labels);
int64_t reader_row_time(struct reader *r, const struct row *row);

/* The sink's handle; -1 with r->err set past a limit. */
int reader_series(struct reader *r, const struct labels *labels, signal_set signals);
void reader_flush(struct reader *r);

/* Room for one sample's words; keep them by adding their count to r->used. */
static inline int64_t *reader_room(struct reader *r)
{
    if (r->used + SAMPLE_MOST_WORDS > BATCH_WORDS)
        reader_flush(r);
    return r->words + r->used;
}

/* For a series of one signal. */
static inline void reader_add_one(struct reader *r, int handle, int64_t time_ms, int64_t value)
{
    int64_t *words = reader_room(r);
    words[0] = handle;
    words[1] = time_ms;
    words[2] = value;
    r->used += SAMPLE_HEAD_WORDS + 1;
}

/* Hands the row to the sink. Returns its handle, or -1. */
int reader_add(struct reader *r, const struct row *row, int64_t time_ms);
/* The same, counting it as a row of the file. */
int reader_add_row(struct reader *r, const struct row *row, int64_t time_ms);
/* Adds the record, at `time_ms` or else its implied time, or skips it if it is damaged, and clears
 * it. 0 or -1. */
int reader_add_record(struct reader *r, struct record *record, int64_t time_ms);

#endif
