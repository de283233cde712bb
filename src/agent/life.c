#include "agent/life.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/host.h"
#include "base/instant.h"

#define LEAST_CORES 0.25
#define USUAL_OVER_MS (2 * MINUTE_MS)
enum {
    LEAST_BYTES_A_SECOND = 1000000,
    LEAST_FAULTS_A_SECOND = 256,
    PTS_MAJOR = 136,
    TTY_MAJOR = 4
};

struct host_pulse life_no_pulse(void)
{
    return (struct host_pulse){.io_bytes = NAN};
}

/* The first two count calls, with pipes and caches. The others count the disk, with mapped files.
 */
static double read_io_bytes(pid_t pid)
{
    char bytes[512];
    struct text io = host_read(host_path("/proc/%d/io", pid), bytes, sizeof bytes);
    int64_t called = host_find_number(io, "rchar:") + host_find_number(io, "wchar:"),
            stored = host_find_number(io, "read_bytes:") + host_find_number(io, "write_bytes:");
    return called >= 0 ? (double)MAX(called, stored) : NAN;
}

/* The kernel moves a terminal's access time when input is read from it. Output does not. */
static int64_t read_typed_ms(const struct proc *p, bool is_contained)
{
    unsigned kind = major(p->stat.terminal), number = minor(p->stat.terminal);
    struct stat status;
    if (kind != PTS_MAJOR && kind != TTY_MAJOR)
        return 0;
    struct host_path path = is_contained ? host_path("/proc/%d/root/dev/pts/%u", p->pid, number)
                            : kind == PTS_MAJOR ? host_path("/dev/pts/%u", number)
                                                : host_path("/dev/tty%u", number);
    return stat(path.text, &status) == 0 ? status.st_atime * SECOND_MS : 0;
}

void life_add_process(struct host_pulse *pulse, const struct proc *p, bool is_contained)
{
    double io_bytes = read_io_bytes(p->pid);
    int64_t typed_ms = read_typed_ms(p, is_contained);
    pulse->cpu_seconds += (double)p->stat.cpu / (double)sysconf(_SC_CLK_TCK);
    pulse->faults += (double)p->stat.faults;
    if (!isnan(io_bytes))
        pulse->io_bytes = io_bytes + (isnan(pulse->io_bytes) ? 0 : pulse->io_bytes);
    pulse->typed_ms = MAX(pulse->typed_ms, typed_ms);
}

/* A rank that waits for another spins at a steady load, and touches no new memory. Work does one or
 * the other. */
static bool computes(const struct life *l, double cores, double faults_a_second)
{
    return cores >= l->usual_cores + LEAST_CORES ||
           (cores >= LEAST_CORES && faults_a_second >= LEAST_FAULTS_A_SECOND);
}

/* A total falls when a process leaves with nobody to inherit its counts. */
void life_note(struct life *l, struct host_pulse pulse, int64_t now_ms)
{
    double seconds = (double)(now_ms - l->last_ms) / SECOND_MS;
    if (l->last_ms && seconds < 0.5)
        return;
    l->knows_io = !isnan(pulse.io_bytes);
    if (l->last_ms) {
        double cpu_seconds = fmax(pulse.cpu_seconds - l->last.cpu_seconds, 0),
               io_bytes = fmax(pulse.io_bytes - l->last.io_bytes, 0), cores = cpu_seconds / seconds;
        l->usual_cores = l->usual_cores < 0 ? cores : l->usual_cores;
        if (io_bytes > LEAST_BYTES_A_SECOND * seconds || pulse.typed_ms > l->last.typed_ms ||
            computes(l, cores, (pulse.faults - l->last.faults) / seconds))
            l->lively_seconds += seconds;
        l->usual_cores += (cores - l->usual_cores) * fmin(seconds * SECOND_MS / USUAL_OVER_MS, 1);
        l->cpu_seconds += cpu_seconds;
        l->io_bytes += io_bytes;
    } else {
        l->usual_cores = -1;
    }
    l->last = pulse;
    l->last_ms = now_ms;
}

bool life_is_busy(const struct life *l)
{
    return l->usual_cores >= LEAST_CORES;
}
