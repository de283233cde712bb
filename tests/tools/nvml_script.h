/* nvml_script.h - the script that the double of NVML plays: the file "script" in the folder that
 * NVML_DOUBLE names. It is read again whenever it is replaced. Each line is "SCOPE KEY VALUE",
 * where the scope is "driver", a GPU's index, or a MIG device's "INDEX/PLACE". See
 * tests/machine.py. */
#ifndef GPUREAP_TESTS_NVML_SCRIPT_H
#define GPUREAP_TESTS_NVML_SCRIPT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum { MOST_LINES = 1024, SCOPE_BYTES = 12, KEY_BYTES = 64, VALUE_BYTES = 100, RECHECK_MS = 20 };

struct value {
    bool is_set;
    char text[VALUE_BYTES];
};

static struct {
    pthread_mutex_t lock;
    struct stat file;
    long long checked_ms;
    int count;
    struct {
        char scope[SCOPE_BYTES], key[KEY_BYTES], value[VALUE_BYTES];
    } lines[MOST_LINES];
} script = {.lock = PTHREAD_MUTEX_INITIALIZER};

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void script_path(char *path, size_t size, const char *name)
{
    const char *folder = getenv("NVML_DOUBLE");
    snprintf(path, size, "%s/%s", folder ? folder : ".", name);
}

static void script_refresh(void)
{
    char path[512], line[256];
    struct stat file;
    if (llabs(now_ms() - script.checked_ms) < RECHECK_MS)
        return;
    script.checked_ms = now_ms();
    script_path(path, sizeof path, "script");
    if (stat(path, &file) < 0 ||
        (file.st_ino == script.file.st_ino && file.st_size == script.file.st_size &&
         file.st_mtim.tv_nsec == script.file.st_mtim.tv_nsec))
        return;
    FILE *lines = fopen(path, "re");
    script.file = file;
    for (script.count = 0; lines && script.count < MOST_LINES && fgets(line, sizeof line, lines);)
        script.count +=
            sscanf(line, "%11s %63s %99[^\n]", script.lines[script.count].scope,
                   script.lines[script.count].key, script.lines[script.count].value) == 3;
    if (lines)
        fclose(lines);
}

/* Of the line with that key that has so many others before it. */
static struct value script_nth(const char *scope, const char *key, int before)
{
    struct value v = {0};
    pthread_mutex_lock(&script.lock);
    script_refresh();
    for (int i = 0; i < script.count && !v.is_set; i++) {
        v.is_set = script.lines[i].scope[0] == scope[0] && script.lines[i].key[0] == key[0] &&
                   strcmp(script.lines[i].scope, scope) == 0 &&
                   strcmp(script.lines[i].key, key) == 0 && before-- == 0;
        if (v.is_set)
            memcpy(v.text, script.lines[i].value, sizeof v.text);
    }
    pthread_mutex_unlock(&script.lock);
    return v;
}

/* -1 if there is no such line. */
static double script_number(const char *scope, const char *key)
{
    struct value v = script_nth(scope, key, 0);
    return v.is_set ? strtod(v.text, NULL) : -1;
}

#endif
