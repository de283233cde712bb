#include "base/host.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/number.h"

struct host_path host_path(const char *format, ...)
{
    struct host_path path;
    const char *root = getenv("GPUREAP_HOST_ROOT");
    size_t length = (size_t)snprintf(path.text, sizeof path.text, "%.200s", root ? root : "");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + length, sizeof path.text - length, format, arguments);
    va_end(arguments);
    return path;
}

struct text host_read(struct host_path path, char *into, size_t size)
{
    int fd = open(path.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (struct text){0};
    ssize_t length = read(fd, into, size - 1);
    int cause = errno;
    close(fd);
    errno = cause;
    if (length < 0)
        return (struct text){0};
    into[length] = 0;
    return (struct text){into, (size_t)length};
}

static int64_t whole_of(struct text t)
{
    int64_t number;
    return number_parse_whole(text_trim(t), INT64_MAX / 16, &number) ? number : -1;
}

int64_t host_read_number(struct host_path path)
{
    char bytes[32];
    return whole_of(host_read(path, bytes, sizeof bytes));
}

int64_t host_find_number(struct text lines, const char *key)
{
    while (lines.length) {
        struct text line = text_cut(&lines, '\n');
        if (text_is(text_word(&line), key))
            return whole_of(text_word(&line));
    }
    return -1;
}

string_list host_list(struct host_path folder, const char *prefix)
{
    string_list names = {0};
    DIR *dir = opendir(folder.text);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (entry->d_name[0] != '.' && text_starts(text_of(entry->d_name), prefix))
            string_list_format(&names, "%s", entry->d_name);
    if (dir)
        closedir(dir);
    return names;
}

char *host_name(void)
{
    char own[256] = "";
    const char *name = getenv("NODE_NAME");
    if (!name || !name[0])
        name = gethostname(own, sizeof own - 1) == 0 && own[0] ? own : "localhost";
    return alloc_string(name, strnlen(name, sizeof own - 1));
}

struct user_name host_user_name(uid_t uid)
{
    char room[4096];
    struct passwd entry, *found = NULL;
    struct user_name name;
    struct buffer safe = {0};
    if (getpwuid_r(uid, &entry, room, sizeof room, &found) == 0 && found)
        escape_terminal(&safe, found->pw_name);
    if (safe.length && safe.length < sizeof name.text)
        memcpy(name.text, buffer_string(&safe), safe.length + 1);
    else
        snprintf(name.text, sizeof name.text, "%u", uid);
    buffer_release(&safe);
    return name;
}
