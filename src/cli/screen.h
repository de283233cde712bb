/* screen.h - a terminal that a live view takes over, and gives back as it was. */
#ifndef GPUREAP_CLI_SCREEN_H
#define GPUREAP_CLI_SCREEN_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <termios.h>

#include "base/buffer.h"

struct screen {
    int signals; /* A signalfd. */
    bool has_keys;
    struct termios usual;
};

/* Call before any thread starts, so that no signal can leave the terminal as it is here. */
sigset_t screen_block_signals(void);
void screen_open(struct screen *s, const sigset_t *signals);
void screen_close(struct screen *s);

size_t screen_lines(void);
/* What does not fit is cut off. */
void screen_show(const char *text);
/* Returns early if the view should be drawn again. False once it should end. */
bool screen_wait(struct screen *s, int64_t wait_ms);

#endif
