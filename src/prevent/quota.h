/* quota.h - what Slurm's and Kubernetes' forms of a team's quota share. */
#ifndef GPUREAP_PREVENT_QUOTA_H
#define GPUREAP_PREVENT_QUOTA_H

#include <stdio.h>

#include "model/settings.h"

/* `list` is a quota's accounts or namespaces, and may be NULL. */
bool quota_list_has(const char *list, struct text name);
/* One line: "# Team NAME", the words, and the detail. */
void quota_comment(FILE *out, const struct quota *q, const char *words, struct text detail);

#endif
