/* escape.h - puts untrusted text into a terminal, page, JSON document or spreadsheet as text.
 * Bytes that are not UTF-8 are read as Latin-1, so the output is always valid UTF-8. */
#ifndef GPUREAP_BASE_ESCAPE_H
#define GPUREAP_BASE_ESCAPE_H

#include <stdint.h>

#include "base/buffer.h"

/* Control and direction-changing characters become visible escapes. */
void escape_terminal(struct buffer *out, const char *text);
/* For element content and quoted attributes. */
void escape_html(struct buffer *out, const char *text);
/* These two add their own quotes. A cell that would start a formula gains an apostrophe. */
void escape_json(struct buffer *out, const char *text);
void escape_csv(struct buffer *out, const char *text);

/* As one word of a shell command, quoted only if it needs to be. */
void escape_shell(struct buffer *out, const char *text);

/* Takes one character off the text; or one byte, which is returned, if it starts none. */
uint32_t utf8_next(const char **text);
void utf8_add(struct buffer *out, uint32_t code);

#endif
