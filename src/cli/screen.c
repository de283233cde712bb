#include "cli/screen.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/signals.h"

/* The other screen, with no cursor and no wrapping; and back. */
#define TAKE "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK "\033[?7h\033[?25h\033[?1049l"
enum { USUAL_LINES = 24 };

sigset_t screen_block_signals(void)
{
    sigset_t signals = signals_block();
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signals;
}

static void take(struct screen *s)
{
    s->has_keys = tcgetattr(STDIN_FILENO, &s->usual) == 0;
    if (s->has_keys) {
        struct termios keys = s->usual;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    fputs(TAKE, stdout);
}

static void give_back(const struct screen *s)
{
    fputs(GIVE_BACK, stdout);
    fflush(stdout);
    if (s->has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &s->usual);
}

void screen_open(struct screen *s, const sigset_t *signals)
{
    s->signals = signalfd(-1, signals, SFD_CLOEXEC);
    take(s);
}

void screen_close(struct screen *s)
{
    give_back(s);
    close(s->signals);
}

size_t screen_lines(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : USUAL_LINES;
}

void screen_show(const char *text)
{
    struct buffer out = {0};
    size_t room = screen_lines();
    struct text rest = text_of(text);
    for (size_t i = 1; i <= room; i++) {
        struct text line = text_cut(&rest, '\n');
        buffer_format(&out, "\033[%zuH\033[K", i);
        buffer_add(&out, line.at, line.length);
    }
    fputs(buffer_string(&out), stdout);
    fflush(stdout);
    buffer_release(&out);
}

bool screen_wait(struct screen *s, int64_t wait_ms)
{
    struct pollfd waits[] = {{s->signals, POLLIN, 0}, {s->has_keys ? STDIN_FILENO : -1, POLLIN, 0}};
    struct signalfd_siginfo caught;
    char keys[64];
    poll(waits, 2, (int)wait_ms);
    if (waits[1].revents) {
        ssize_t count = read(STDIN_FILENO, keys, sizeof keys);
        if (count <= 0 || memchr(keys, 'q', (size_t)count))
            return false;
    }
    if (!waits[0].revents || read(s->signals, &caught, sizeof caught) != sizeof caught)
        return true;
    if (caught.ssi_signo == SIGTSTP) {
        give_back(s);
        raise(SIGSTOP);
        take(s);
    }
    return caught.ssi_signo == SIGTSTP || caught.ssi_signo == SIGWINCH;
}
