#include "scheduler/slurm_output.h"

#include "base/hostlist.h"

enum { MOST_PADDING = 10 };

struct job_names {
    const struct claim *claim;
    const struct text *field;
    struct text array, task, host;
};

/* NULL for a letter that stands for nothing. The script runs as task 0 on the first node. */
static struct text meaning(const struct job_names *n, char letter)
{
    struct text task = n->task.length ? n->task : text_of("4294967294");
    switch (letter) {
    case 'j':
    case 'J':
        return text_of(n->claim->unit);
    case 'A':
        return n->task.length ? n->array : text_of(n->claim->unit);
    case 'a':
        return task;
    case 'b':
        return text_after(task, task.length - 1);
    case 'r':
        return n->field[SLURM_RESTARTS];
    case 'S':
        return n->field[SLURM_SLUID];
    case 'x':
        return text_of(n->claim->title);
    case 'u':
        return text_of(n->claim->user);
    case 'N':
        return n->host;
    case 'n':
    case 't':
        return text_of("0");
    case 's':
        return text_of("batch");
    default:
        return text_of(letter == '%' ? "%" : NULL);
    }
}

static void expand(const struct job_names *n, struct text pattern, struct buffer *path)
{
    /* A backslash anywhere turns the patterns off. */
    bool is_literal = text_has(pattern, "\\");
    for (size_t i = 0; i < pattern.length; i++) {
        size_t end = i + 1, width = 0;
        for (; pattern.at[i] == '%' && end < pattern.length && is_digit(pattern.at[end]); end++)
            width = MIN(width * 10 + (size_t)(pattern.at[end] - '0'), MOST_PADDING);
        struct text value = pattern.at[i] == '%' && end < pattern.length && !is_literal
                                ? meaning(n, pattern.at[end])
                                : (struct text){0};
        if (!value.at) {
            buffer_add(path, pattern.at + i, pattern.at[i] != '\\');
            continue;
        }
        for (; text_all_digits(value) && width > value.length; width--)
            buffer_add_char(path, '0');
        buffer_add(path, value.at, value.length);
        i = end;
    }
}

static const char *keep_path(struct roster *roster, const struct job_names *n, struct text folder,
                             struct text pattern)
{
    struct buffer path = {0};
    if (!text_starts(pattern, "/"))
        buffer_format(&path, "%.*s/", (int)folder.length, folder.length ? folder.at : "");
    expand(n, pattern, &path);
    bool is_file = pattern.length && !text_is(pattern, "/dev/null") &&
                   (text_starts(pattern, "/") || text_starts(folder, "/"));
    const char *kept = is_file ? roster_keep(roster, text_of(buffer_string(&path))) : NULL;
    buffer_release(&path);
    return kept;
}

void slurm_find_output(struct roster *roster, const struct slurm_record *record,
                       struct claim *claim)
{
    const struct text *f = record->field;
    if (claim->time.to_ms != TIME_NEVER || !record->from_controller ||
        text_is_any(f[SLURM_BATCH_FLAG], "0|false"))
        return;
    string_list hosts = {0};
    struct job_names n = {claim, f, .task = text_of(claim->name)};
    n.array = text_cut(&n.task, '_');
    if ((text_has(f[SLURM_OUTPUT], "N") || text_has(f[SLURM_ERRORS], "N")) &&
        hostlist_expand(f[SLURM_HOSTS], &hosts, &(struct error){""}) == 0 && hosts.count)
        n.host = text_of(hosts.items[0]);
    /* slurmrestd gives no name where the job chose none. */
    struct text usual = text_of(n.task.length ? "slurm-%A_%a.out" : "slurm-%j.out");
    claim->output =
        keep_path(roster, &n, f[SLURM_FOLDER], f[SLURM_OUTPUT].length ? f[SLURM_OUTPUT] : usual);
    claim->errors = keep_path(roster, &n, f[SLURM_FOLDER], f[SLURM_ERRORS]);
    string_list_release(&hosts);
}
