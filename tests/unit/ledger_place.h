/* Makes a folder name a new schema on the server at GPUREAP_POSTGRESQL, if that is set. */
#ifndef GPUREAP_TESTS_LEDGER_PLACE_H
#define GPUREAP_TESTS_LEDGER_PLACE_H

#include <stdio.h>
#include <stdlib.h>

#include "ledger/ledger.h"

/* The folder's name ends with mkdtemp's six characters. */
static inline void place_ledger(const char *folder)
{
    const char *server = getenv("GPUREAP_POSTGRESQL"), *name = folder + strlen(folder) - 6;
    if (!server)
        return;
    char text[300];
    struct error err = {""};
    struct db *db = db_open_postgres(server, DB_WRITE, &err);
    snprintf(text, sizeof text, "%s/" LEDGER_ADDRESS_FILE, folder);
    FILE *naming = fopen(text, "w");
    if (!db || !naming)
        abort();
    snprintf(text, sizeof text, "CREATE SCHEMA t%s", name);
    db_script(db, text);
    fprintf(naming, "%s?options=-csearch_path%%3Dt%s", server, name);
    if (fclose(naming) != 0 || db_check(db, &err) < 0)
        abort();
    db_close(db);
}

#endif
