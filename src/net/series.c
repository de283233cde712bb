#include "net/series.h"

static const char *const operators[] = {"=", "!=", "=~", "!~"};

static void add_word(struct buffer *to, struct text word)
{
    buffer_add(to, word.at, word.length ? strnlen(word.at, word.length) : 0);
    buffer_add_char(to, 0);
}

void series_key_add(struct series_key *k, struct text label, struct text value)
{
    if (text_equal(label, text_of("__name__"))) {
        k->name.length = 0;
        buffer_add(&k->name, value.at, value.length);
    } else if (value.length) {
        add_word(&k->labels, label);
        add_word(&k->labels, value);
    }
}

struct text series_key_take(struct series_key *k)
{
    k->whole.length = 0;
    add_word(&k->whole, (struct text){k->name.data, k->name.length});
    buffer_add(&k->whole, k->labels.data, k->labels.length);
    k->name.length = k->labels.length = 0;
    return (struct text){k->whole.data, k->whole.length};
}

void series_key_release(struct series_key *k)
{
    buffer_release(&k->name);
    buffer_release(&k->labels);
    buffer_release(&k->whole);
}

struct text series_key_find(struct text key, const char *label)
{
    for (text_cut(&key, 0); key.length;) {
        struct text name = text_cut(&key, 0), value = text_cut(&key, 0);
        if (text_equal(name, text_of(label)))
            return value;
    }
    return (struct text){0};
}

void matchers_add(matcher_list *list, const char *label, enum match match, const char *value)
{
    ARRAY_PUSH(*list, (struct matcher){match, alloc_string(label, strlen(label)),
                                       alloc_string(value, strlen(value))});
}

void matchers_add_any(matcher_list *list, const char *label, char *const *values, size_t count)
{
    struct buffer pattern = {0};
    for (size_t i = 0; i < count; i++) {
        if (i)
            buffer_add_char(&pattern, '|');
        for (const char *c = values[i]; *c; c++) {
            if (strchr("\\.+*?()|[]{}^$", *c))
                buffer_add_char(&pattern, '\\');
            buffer_add_char(&pattern, *c);
        }
    }
    matchers_add(list, label, MATCH_REGEX, buffer_string(&pattern));
    buffer_release(&pattern);
}

/* Returns where the value ends, or NULL. A shell often takes the quotes off, so they may lack. */
static const char *take_value(const char *at, struct buffer *value)
{
    char quote = *at;
    if (!quote || !strchr("\"'`", quote)) {
        size_t length = strcspn(at, ",} ");
        buffer_add(value, at, length);
        return length ? at + length : NULL;
    }
    for (at++; *at && *at != quote; at++) {
        bool is_escape =
            *at == '\\' && quote != '`' && (at[1] == '\\' || at[1] == quote || at[1] == 'n');
        at += is_escape;
        buffer_add_char(value, (char)(is_escape && *at == 'n' ? '\n' : *at));
    }
    return *at ? at + 1 : NULL;
}

static const char *take_matcher(matcher_list *list, const char *at)
{
    size_t length = 0;
    while (is_letter(at[length]) || at[length] == '_' || (length && is_digit(at[length])))
        length++;
    const char *sign = at + length + strspn(at + length, " ");
    int match = MATCH_NOT_REGEX;
    while (match >= 0 && strncmp(sign, operators[match], strlen(operators[match])) != 0)
        match--;
    if (!length || match < 0)
        return NULL;
    struct buffer value = {0};
    sign += strlen(operators[match]);
    const char *end = take_value(sign + strspn(sign, " "), &value);
    ARRAY_PUSH(*list,
               (struct matcher){(enum match)match, alloc_string(at, length), buffer_take(&value)});
    return end ? end + strspn(end, " ,") : NULL;
}

int matchers_parse(matcher_list *list, const char *text, struct error *err)
{
    const char *at = text + strspn(text, " ");
    bool braced = *at == '{';
    at += braced + strspn(at + braced, " ");
    while (at && *at && *at != '}')
        at = take_matcher(list, at);
    if (at && (*at == '}') == braced && !text_trim(text_of(at + braced)).length)
        return 0;
    return error_set(
        err, "expected label matchers such as cluster=\"a\",Hostname=~\"gpu.*\", not \"%.80s\"",
        text);
}

void matchers_write(const matcher_list *list, struct buffer *out)
{
    buffer_add_char(out, '{');
    for (size_t i = 0; i < list->count; i++) {
        buffer_format(out, "%s%s%s\"", i ? "," : "", list->items[i].label,
                      operators[list->items[i].match]);
        for (const char *c = list->items[i].value; *c; c++) {
            if (*c == '"' || *c == '\\' || *c == '\n')
                buffer_add_char(out, '\\');
            buffer_add_char(out, (char)(*c == '\n' ? 'n' : *c));
        }
        buffer_add_char(out, '"');
    }
    buffer_add_char(out, '}');
}

void matchers_release(matcher_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].label);
        free(list->items[i].value);
    }
    free(list->items);
    *list = (matcher_list){0};
}
