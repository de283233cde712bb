/* door.h - a socket on which this machine's users ask the service at a URL for a token. The kernel
 * says who they are. It is abstract, so it needs no file and reaches no other machine. */
#ifndef GPUREAP_NET_DOOR_H
#define GPUREAP_NET_DOOR_H

#include "base/error.h"

/* A socket that does not block, or -1. */
int door_listen(const char *url, struct error *err);
/* The caller's token, for the caller to free. NULL if no service gives one. */
char *door_knock(const char *url);

#endif
