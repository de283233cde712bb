#include "agent/spare_memory.h"

#include "base/alloc.h"
#include "base/host.h"

struct hierarchy {
    const char *mount, *limit, *use;
};

/* A limit on any group above it counts too. */
static int64_t within_groups(const struct hierarchy *h, struct text path, int64_t spare)
{
    for (;; path.length--) {
        int length = (int)path.length;
        if (!path.length || !path.at[length] || strchr("/\n", path.at[length])) {
            int64_t limit = host_read_number(
                        host_path("%s%.*s/%s", h->mount, length, path.at, h->limit)),
                    use =
                        host_read_number(host_path("%s%.*s/%s", h->mount, length, path.at, h->use));
            spare = limit < 0 ? spare : MIN(spare, MAX(limit - MAX(use, 0), 0));
        }
        if (!path.length)
            return spare;
    }
}

int64_t spare_memory(pid_t pid)
{
    static const struct hierarchy v1 = {"/sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                        "memory.usage_in_bytes"},
                                  v2 = {"/sys/fs/cgroup", "memory.max", "memory.current"};
    char bytes[4096];
    int64_t kib = host_find_number(host_read(host_path("/proc/meminfo"), bytes, sizeof bytes),
                                   "MemAvailable:");
    if (kib < 0)
        return -1;
    int64_t spare = kib << 10;
    for (struct text lines = host_read(host_path("/proc/%d/cgroup", pid), bytes, sizeof bytes);
         lines.length;) {
        struct text path = text_cut(&lines, '\n');
        text_cut(&path, ':');
        struct text controllers = text_cut(&path, ':');
        if (path.length && (!controllers.length || text_is(controllers, "memory")))
            spare = within_groups(controllers.length ? &v1 : &v2, path, spare);
    }
    return spare;
}
