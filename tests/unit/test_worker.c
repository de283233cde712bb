/* A worker whose deadline has passed reaches nothing outside the process. */
#include "unit.h"

#include <netinet/in.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/instant.h"
#include "base/process.h"
#include "base/worker.h"
#include "net/http.h"

struct errand {
    struct deadline deadline;
    struct http_server server;
    bool has_run;
    atomic_bool is_over;
};

static int64_t go(void *errand)
{
    struct errand *e = errand;
    struct buffer output = {0};
    struct http_reply reply = {0};
    struct http *h = http_open(&e->server);
    worker_limit(&e->deadline);
    e->has_run = process_run(&(struct process){.arguments = (const char *const[]){"true", NULL},
                                               .timeout_ms = MINUTE_MS},
                             &output, &(struct error){""}) == 0;
    http_fetch(h, &(struct http_request){.path = "/", .is_once = true, .limit_ms = SECOND_MS},
               &reply, &(struct error){""});
    http_close(h);
    buffer_release(&output);
    buffer_release(&reply.body);
    e->is_over = true;
    return HOUR_MS;
}

/* Returns how many of a command and a request went out. */
static int count_reached(int64_t monotonic_ms, int64_t wall_ms)
{
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    char url[40];
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, 1), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    snprintf(url, sizeof url, "http://127.0.0.1:%d", ntohs(address.sin_port));
    struct errand e = {{instant_monotonic() + monotonic_ms, instant_now() + wall_ms},
                       .server.url = url};
    struct worker *w = worker_start(go, &e, &(struct error){""});
    while (!e.is_over)
        usleep(1000);
    int connection = accept(listener, NULL, NULL), reached = e.has_run + (connection >= 0);
    worker_stop(w);
    if (connection >= 0)
        close(connection);
    close(listener);
    return reached;
}

static void either_clock_ends_its_time(void **state)
{
    (void)state;
    assert_int_equal(count_reached(HOUR_MS, HOUR_MS), 2);
    assert_int_equal(count_reached(-1, HOUR_MS), 0);
    assert_int_equal(count_reached(HOUR_MS, -1), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(either_clock_ends_its_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
