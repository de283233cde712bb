#include "model/input.h"

int input_counts_examples(const struct input_counts *c)
{
    return (int)MIN(c->skipped_rows, DAMAGE_EXAMPLES);
}

void input_counts_skip(struct input_counts *c, struct damage damage)
{
    if (c->skipped_rows < DAMAGE_EXAMPLES)
        c->examples[c->skipped_rows] = damage;
    c->skipped_rows++;
}

int input_counts_check(const struct input_counts *c, struct error *err)
{
    if (c->skipped_rows <= LIMIT_DAMAGED_ROWS || c->skipped_rows <= 10 * c->rows)
        return 0;
    return error_set(err,
                     "past the limit of %d damaged rows with few good ones among them (the first "
                     "is line %lld: %s)",
                     LIMIT_DAMAGED_ROWS, (long long)c->examples[0].line, c->examples[0].why);
}

void input_counts_add(struct input_counts *c, const struct input_counts *part, int64_t lines_before)
{
    int examples = input_counts_examples(part);
    for (int i = 0; i < examples; i++)
        input_counts_skip(
            c, (struct damage){part->examples[i].line + lines_before, part->examples[i].why});
    c->skipped_rows += part->skipped_rows - examples;
    if (part->dropped_values && !c->dropped_values)
        c->first_dropped_line = part->first_dropped_line + lines_before;
    c->dropped_values += part->dropped_values;
    c->rows += part->rows;
}

void input_report_release(struct input_report *report)
{
    for (size_t i = 0; i < report->files.count; i++)
        free(report->files.items[i].path);
    free(report->files.items);
    string_list_release(&report->warnings);
    free(report->failed.items);
    free(report->partly_read.items);
}
