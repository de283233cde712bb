/* file.h - whole reads and writes at an offset, and temporary files. */
#ifndef GPUREAP_BASE_FILE_H
#define GPUREAP_BASE_FILE_H

#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* The bytes read, fewer than asked only at the end of the file; -1 with errno set on failure. */
ssize_t file_read_at(int fd, void *into, size_t length, int64_t offset);
/* 0, or -1 with errno set. */
int file_write_at(int fd, const void *bytes, size_t length, int64_t offset);

/* A private file with no name, in TMPDIR if set, else in /var/tmp or /tmp. -1 on failure. */
int file_open_temporary(struct error *err);

/* Appends a whole file, refusing one past `most_bytes`. The error names the file. */
int file_load(const char *path, size_t most_bytes, struct buffer *into, struct error *err);

/* Removes a folder of our own making, with all that is in it. Follows no link. */
void file_remove_tree(const char *path);

#endif
