#include "prevent/quota.h"

#include "base/escape.h"

bool quota_list_has(const char *list, struct text name)
{
    for (struct text rest = text_of(list); rest.length;)
        if (text_equal(text_trim(text_cut(&rest, ',')), name))
            return true;
    return false;
}

void quota_comment(FILE *out, const struct quota *q, const char *words, struct text detail)
{
    struct buffer raw = {0}, safe = {0};
    buffer_format(&raw, "Team %s%s%.*s", q->team, words, TEXT_ARG(detail));
    escape_terminal(&safe, buffer_string(&raw));
    fprintf(out, "# %s\n", buffer_string(&safe));
    buffer_release(&raw);
    buffer_release(&safe);
}
