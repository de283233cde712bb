#include "agent/procs.h"

#include <dirent.h>
#include <stdio.h>

#include "base/map.h"
#include "base/number.h"

/* A new process is moved to its cgroup, and given its user and its title, just after it starts. */
enum { READS_OF_A_NEW_ONE = 2 };

/* Numbered as in proc(5). */
enum {
    STAT_STATE = 3,
    STAT_PARENT,
    STAT_TERMINAL = 7,
    STAT_FAULTS = 10,
    STAT_CPU = 14,
    STAT_THREADS = 20,
    STAT_START = 22
};

/* The name is in brackets, and may hold any of its own. */
bool proc_read_stat(struct host_path path, struct proc_stat *stat)
{
    char bytes[1024];
    struct text line = host_read(path, bytes, sizeof bytes);
    const char *open = line.length ? memchr(line.at, '(', line.length) : NULL,
               *close = open ? memrchr(line.at, ')', line.length) : NULL;
    if (!close || close < open || close + 3 > line.at + line.length)
        return false;
    int64_t of[STAT_START + 1] = {0};
    struct text rest = text_between(close + 3, line.at + line.length);
    for (int i = STAT_PARENT; i <= STAT_START; i++)
        number_parse_whole(text_word(&rest), INT64_MAX / 16, &of[i]);
    *stat = (struct proc_stat){.parent = (pid_t)of[STAT_PARENT],
                               .state = close[2],
                               .terminal = (unsigned)of[STAT_TERMINAL],
                               .start = of[STAT_START],
                               .cpu = of[STAT_CPU] + of[STAT_CPU + 1] + of[STAT_CPU + 2] +
                                      of[STAT_CPU + 3],
                               .faults = of[STAT_FAULTS] + of[STAT_FAULTS + 1]};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(close - open - 1), open + 1);
    /* A main thread may end before the others. */
    return (stat->state != 'Z' && stat->state != 'X') || of[STAT_THREADS] > 1;
}

static void forget_facts(struct proc *p)
{
    free(p->facts);
    p->facts = NULL;
}

static void read_stat(const struct procs *t, struct proc *p)
{
    struct proc_stat old = p->stat;
    p->is_alive = proc_read_stat(host_path("/proc/%d/stat", p->pid), &p->stat);
    p->stat_scan = t->scan;
    if (old.start != p->stat.start || strcmp(old.name, p->stat.name) != 0)
        forget_facts(p);
}

static int by_pid(const void *a, const void *b)
{
    return ORDER(((const struct proc *)a)->pid, ((const struct proc *)b)->pid);
}

static struct proc *look_up(const struct procs *t, pid_t pid)
{
    return t->all.count ? bsearch(&(struct proc){.pid = pid}, t->all.items, t->all.count,
                                  sizeof *t->all.items, by_pid)
                        : NULL;
}

/* A PID that is used again has another inode. */
void procs_scan(struct procs *t)
{
    struct procs next = {.scan = t->scan + 1};
    DIR *dir = opendir(host_path("/proc").text);
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        int64_t pid;
        if (!number_parse_whole(text_of(entry->d_name), INT32_MAX, &pid))
            continue;
        struct proc *known = look_up(t, (pid_t)pid),
                    p = known ? *known : (struct proc){.pid = (pid_t)pid};
        if (known)
            known->facts = NULL;
        if (!known || p.inode != entry->d_ino)
            read_stat(&next, &p);
        p.inode = entry->d_ino;
        ARRAY_PUSH(next.all, p);
    }
    if (dir)
        closedir(dir);
    ARRAY_SORT(next.all, by_pid);
    procs_release(t);
    *t = next;
}

void procs_release(struct procs *t)
{
    for (size_t i = 0; i < t->all.count; i++)
        forget_facts(&t->all.items[i]);
    free(t->all.items);
    *t = (struct procs){0};
}

struct proc *procs_find(const struct procs *t, pid_t pid)
{
    struct proc *p = look_up(t, pid);
    return p && p->is_alive ? p : NULL;
}

struct proc *procs_fresh(const struct procs *t, pid_t pid)
{
    struct proc *p = look_up(t, pid);
    if (p && p->stat_scan != t->scan)
        read_stat(t, p);
    return p && p->is_alive ? p : NULL;
}

/* NSpid gives its number in each namespace, the innermost last. */
static bool is_init(struct text status)
{
    while (status.length) {
        struct text line = text_trim(text_cut(&status, '\n'));
        if (text_starts(line, "NSpid:"))
            return line.at[line.length - 1] == '1' && is_blank(line.at[line.length - 2]);
    }
    return false;
}

const struct proc_facts *procs_facts(const struct procs *t, struct proc *p)
{
    struct proc_facts *f = p->facts = p->facts ? p->facts : alloc_zeroed(1, sizeof *f);
    if (f->reads >= READS_OF_A_NEW_ONE ||
        (f->reads && (p->facts_scan == t->scan || p->stat.state == 'D')))
        return f;
    char bytes[4096];
    struct text text = host_read(host_path("/proc/%d/cmdline", p->pid), bytes, sizeof bytes);
    f->program = role_find(text, p->stat.name);
    f->line_hash = text.length ? map_hash(text) : 0;
    f->group = cgroup_parse(host_read(host_path("/proc/%d/cgroup", p->pid), bytes, sizeof bytes));
    text = host_read(host_path("/proc/%d/status", p->pid), bytes, sizeof bytes);
    f->uid = host_find_number(text, "Uid:");
    f->is_init = is_init(text);
    f->reads++;
    p->facts_scan = t->scan;
    return f;
}

struct proc_maps proc_read_maps(pid_t pid)
{
    struct proc_maps maps = {0};
    char line[1024];
    FILE *file = fopen(host_path("/proc/%d/maps", pid).text, "re");
    while (file && fgets(line, sizeof line, file)) {
        maps.has_driver |= strstr(line, "/dev/nvidia") || strstr(line, "/libcuda.so") ||
                           strstr(line, "/dev/kfd") || strstr(line, "/dev/dri/");
        maps.has_ipc |= strstr(line, "/cuda.shm.") || strstr(line, "/shm/nccl-");
        if (strstr(line, "/nvidia-uvm")) {
            char *end;
            unsigned long long from = strtoull(line, &end, 16), to = strtoull(end + 1, NULL, 16);
            maps.uvm_bytes += (int64_t)(to - from);
        }
    }
    if (file)
        fclose(file);
    return maps;
}
