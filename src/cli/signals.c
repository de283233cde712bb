#include "cli/signals.h"

#include "base/alloc.h"
#include "base/instant.h"

sigset_t signals_block(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return signals;
}

int signals_await(const sigset_t *signals, int64_t wait_ms)
{
    wait_ms = MAX(wait_ms, 0);
    int caught = sigtimedwait(
        signals, NULL, &(struct timespec){wait_ms / SECOND_MS, wait_ms % SECOND_MS * 1000000});
    return MAX(caught, 0);
}
