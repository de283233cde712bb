/* host.h - this machine's own files: /proc, /sys, /dev and /var/log/pods. */
#ifndef GPUREAP_BASE_HOST_H
#define GPUREAP_BASE_HOST_H

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/text.h"

struct host_path {
    char text[512];
};

/* Below GPUREAP_HOST_ROOT if that is set, as where a container mounts its host's files. */
struct host_path host_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The start of a small file, followed by a NUL. `at` is NULL, and errno set, on failure. */
struct text host_read(struct host_path path, char *into, size_t size);
/* The whole number that is all of a file; -1 if there is none. */
int64_t host_read_number(struct host_path path);
/* The number after `key` on the line that starts with it, as in /proc/meminfo; or -1. */
int64_t host_find_number(struct text lines, const char *key);
/* The names in a folder that start so. */
string_list host_list(struct host_path folder, const char *prefix);

/* NODE_NAME if it is set, as for dcgm-exporter; else the host's name. The caller frees it. */
char *host_name(void);

struct user_name {
    char text[64];
};

/* Fit for a label and a terminal. The number, for a user with no such name. */
struct user_name host_user_name(uid_t uid);

#endif
