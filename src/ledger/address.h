/* address.h - the file in a data folder that names a database on PostgreSQL. */
#ifndef GPUREAP_LEDGER_ADDRESS_H
#define GPUREAP_LEDGER_ADDRESS_H

#include "base/buffer.h"
#include "base/error.h"

#define LEDGER_ADDRESS_FILE "postgresql"

/* Its lines, but for comments, are one address. The error names the file. */
int address_read(const char *path, struct buffer *address, struct error *err);
/* Into the folder of that descriptor, and on the disk. -1 with errno set on failure. */
int address_write(int folder, const char *address);

#endif
