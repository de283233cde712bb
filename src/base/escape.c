#include "base/escape.h"

#include <stdbool.h>
#include <string.h>

uint32_t utf8_next(const char **text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *p = (const unsigned char *)(*text)++;
    if (p[0] < 0xC2 || p[0] > 0xF4)
        return p[0];

    int extra = 1 + (p[0] >= 0xE0) + (p[0] >= 0xF0);
    uint32_t code = p[0] & (0x3FU >> extra);
    for (int i = 1; i <= extra; i++) {
        if ((p[i] & 0xC0) != 0x80)
            return p[0];
        code = code << 6 | (p[i] & 0x3FU);
    }
    if (code < smallest[extra] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return p[0];
    *text += extra;
    return code;
}

void utf8_add(struct buffer *out, uint32_t code)
{
    static const unsigned char lead[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_add_char(out, (char)(lead[extra] | code >> (6 * extra)));
    while (extra--)
        buffer_add_char(out, (char)(0x80 | (code >> (6 * extra) & 0x3F)));
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static void add_visibly(struct buffer *out, uint32_t code)
{
    if (!is_control(code))
        utf8_add(out, code);
    else if (code < 0x100)
        buffer_format(out, "\\x%02x", code);
    else
        buffer_format(out, "\\u%04x", code);
}

void escape_terminal(struct buffer *out, const char *text)
{
    while (*text)
        add_visibly(out, utf8_next(&text));
}

void escape_html(struct buffer *out, const char *text)
{
    while (*text) {
        uint32_t code = utf8_next(&text);
        if (code < 0x80 && strchr("<>&\"'", (int)code))
            buffer_format(out, "&#%u;", code);
        else
            add_visibly(out, code);
    }
}

void escape_json(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    while (*text) {
        uint32_t code = utf8_next(&text);
        if (code == '"' || code == '\\')
            buffer_add_char(out, '\\');
        if (is_control(code))
            buffer_format(out, "\\u%04x", code);
        else
            utf8_add(out, code);
    }
    buffer_add_char(out, '"');
}

void escape_csv(struct buffer *out, const char *text)
{
    buffer_add_char(out, '"');
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        buffer_add_char(out, '\'');
    while (*text) {
        uint32_t code = utf8_next(&text);
        if (code == '"')
            buffer_add_char(out, '"');
        add_visibly(out, code);
    }
    buffer_add_char(out, '"');
}

void escape_shell(struct buffer *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.+:/@";
    if (text[0] && !text[strspn(text, plain)]) {
        buffer_add_string(out, text);
        return;
    }
    buffer_add_char(out, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add_string(out, "'\\'");
        buffer_add_char(out, *text);
    }
    buffer_add_char(out, '\'');
}
