/* amd.c - reads AMD GPUs from the files of the amdgpu driver, and their processes from KFD's. */
#include <stdio.h>
#include <unistd.h>

#include "agent/gpu.h"
#include "base/host.h"

#define DRIVER "/sys/bus/pci/drivers/amdgpu"
#define KFD "/sys/class/kfd/kfd"
enum { MIB = 1 << 20, THOROUGH_TURNS = 5 };

struct amd_card {
    char address[32]; /* On the PCI bus. */
    char hwmon[32];
    ARRAY(int64_t) nodes; /* KFD's ids: one, or one for each partition. */
    unsigned turn;
    gpu_look_list looks;
};

/* For cards whose product_name is absent or empty, as in a virtual machine. */
static const struct {
    const char *id, *model;
} models[] = {{"0x738c", "MI100"},  {"0x7408", "MI250X"}, {"0x740c", "MI250"},
              {"0x740f", "MI210"},  {"0x74a0", "MI300A"}, {"0x74a1", "MI300X"},
              {"0x74b5", "MI300X"}, {"0x74a5", "MI325X"}};

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static string_list list_cards(void)
{
    string_list names = host_list(host_path(DRIVER), "");
    size_t kept = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (strchr(names.items[i], ':'))
            names.items[kept++] = names.items[i];
        else
            free(names.items[i]);
    }
    names.count = kept;
    ARRAY_SORT(names, by_name);
    return names;
}

static void close_driver(void *driver)
{
    string_list_release(driver);
    free(driver);
}

static void *open_driver(bool *is_absent, struct error *err)
{
    string_list *cards = alloc_zeroed(1, sizeof *cards);
    *cards = list_cards();
    if (cards->count)
        return cards;
    *is_absent = true;
    error_write(err, "the amdgpu driver has no card");
    close_driver(cards);
    return NULL;
}

/* A card that has gone keeps its place, so that the others keep their numbers. */
static int count_cards(void *driver, struct error *err)
{
    const string_list *known = driver;
    string_list now = list_cards();
    int count = (int)known->count;
    for (size_t i = 0; i < now.count; i++)
        if (!bsearch(&now.items[i], known->items, known->count, sizeof *now.items, by_name))
            count = error_set(err, "a card has been added");
    string_list_release(&now);
    return count;
}

static void *attach(void *driver, size_t index)
{
    const string_list *cards = driver;
    struct amd_card *c = alloc_zeroed(1, sizeof *c);
    snprintf(c->address, sizeof c->address, "%s", cards->items[index]);
    ARRAY_PUSH(c->looks, (struct gpu_look){gpu_unnamed(index), .readings = readings_missing()});
    c->looks.items[0].name.is_amd = true;
    return c;
}

static void detach(void *card)
{
    struct amd_card *c = card;
    free(c->looks.items[0].processes.items);
    free(c->looks.items);
    free(c->nodes.items);
    free(c);
}

static struct text read_word(const struct amd_card *c, const char *file, char *into, size_t size)
{
    return text_trim(host_read(host_path(DRIVER "/%s/%s", c->address, file), into, size));
}

static void name_model(const struct amd_card *c, struct gpu_name *name)
{
    char bytes[80];
    struct text word = read_word(c, "product_name", bytes, sizeof bytes);
    if (word.length) {
        snprintf(name->model, sizeof name->model, "%s%.*s", text_has(word, "AMD") ? "" : "AMD ",
                 TEXT_ARG(word));
        return;
    }
    word = read_word(c, "device", bytes, sizeof bytes);
    snprintf(name->model, sizeof name->model, "AMD GPU %.*s", TEXT_ARG(word));
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (text_is(word, models[i].id))
            snprintf(name->model, sizeof name->model, "AMD Instinct %s", models[i].model);
}

/* A card with no id of its own is known by its host and its place on the bus. */
static void identify(const struct amd_card *c, struct gpu_name *name)
{
    char bytes[80], *host = host_name();
    struct text id = read_word(c, "unique_id", bytes, sizeof bytes);
    if (id.length && strspn(id.at, "0x") < id.length)
        snprintf(name->uuid, sizeof name->uuid, "AMD-%.*s", TEXT_ARG(id));
    else
        snprintf(name->uuid, sizeof name->uuid, "AMD-%.58s-%s", host, c->address);
    free(host);
    snprintf(name->bus, sizeof name->bus, "%s", c->address);
    name_model(c, name);
    struct text version =
        text_trim(host_read(host_path("/sys/module/amdgpu/version"), bytes, sizeof bytes));
    snprintf(name->driver, sizeof name->driver, "%.*s", (int)MIN(version.length, 40),
             version.length ? version.at : "");
}

/* A node's location is its bus, device and function. Partitions differ in the last. */
static bool is_own_node(const struct amd_card *c, const char *node)
{
    char bytes[4096], address[40];
    struct text properties =
        host_read(host_path(KFD "/topology/nodes/%s/properties", node), bytes, sizeof bytes);
    int64_t location = host_find_number(properties, "location_id"),
            domain = host_find_number(properties, "domain");
    snprintf(address, sizeof address, "%04x:%02x:%02x.", (unsigned)MAX(domain, 0),
             (unsigned)(location >> 8 & 0xFF), (unsigned)(location >> 3 & 0x1F));
    return location >= 0 && text_starts(text_of(c->address), address);
}

static void find_files(struct amd_card *c)
{
    string_list hwmons = host_list(host_path(DRIVER "/%s/hwmon", c->address), "hwmon"),
                nodes = host_list(host_path(KFD "/topology/nodes"), "");
    snprintf(c->hwmon, sizeof c->hwmon, "%s", hwmons.count ? hwmons.items[0] : "none");
    c->nodes.count = 0;
    for (size_t i = 0; i < nodes.count; i++) {
        int64_t id = host_read_number(host_path(KFD "/topology/nodes/%s/gpu_id", nodes.items[i]));
        if (id > 0 && is_own_node(c, nodes.items[i]))
            ARRAY_PUSH(c->nodes, id);
    }
    string_list_release(&hwmons);
    string_list_release(&nodes);
}

/* A process has a file for every GPU that it can see, so only memory shows that it is on one. */
static void list_processes(const struct amd_card *c, struct gpu_look *look)
{
    string_list pids = host_list(host_path(KFD "/proc"), "");
    look->processes.count = 0;
    look->knows_processes = c->nodes.count && access(host_path(KFD "/proc").text, R_OK) == 0;
    for (size_t i = 0; i < pids.count; i++) {
        int64_t bytes = 0;
        for (size_t k = 0; k < c->nodes.count; k++) {
            int64_t own = host_read_number(
                host_path(KFD "/proc/%s/vram_%lld", pids.items[i], (long long)c->nodes.items[k]));
            bytes += MAX(own, 0);
        }
        if (bytes && text_all_digits(text_of(pids.items[i])))
            gpu_add_process(&look->processes,
                            (struct gpu_process){(pid_t)strtol(pids.items[i], NULL, 10),
                                                 CONTEXT_COMPUTE, bytes});
    }
    string_list_release(&pids);
}

static double read_scaled(const struct amd_card *c, const char *file, double scale, double most)
{
    int64_t number =
        host_read_number(is_digit(file[strcspn(file, "_") - 1])
                             ? host_path(DRIVER "/%s/hwmon/%s/%s", c->address, c->hwmon, file)
                             : host_path(DRIVER "/%s/%s", c->address, file));
    return number >= 0 && (double)number * scale <= most ? (double)number * scale : NAN;
}

/* A file that is numbered, as power1_cap is, belongs to hwmon. */
static void read_files(const struct amd_card *c, bool is_thorough, struct readings *r)
{
    r->of[READING_UTIL] = read_scaled(c, "gpu_busy_percent", 1, 100);
    r->of[READING_MEMORY_BUSY] = read_scaled(c, "mem_busy_percent", 1, 100);
    r->of[READING_USED_MIB] = floor(read_scaled(c, "mem_info_vram_used", 1.0 / MIB, 1e7));
    r->of[READING_WATTS] = read_scaled(c, "power1_average", 1e-6, 1e4);
    if (isnan(r->of[READING_WATTS]))
        r->of[READING_WATTS] = read_scaled(c, "power1_input", 1e-6, 1e4);
    r->of[READING_ENERGY_MJ] = floor(read_scaled(c, "energy1_input", 1e-3, 1e15));
    r->of[READING_SM_MHZ] = read_scaled(c, "freq1_input", 1e-6, 1e4);
    if (is_thorough) {
        r->of[READING_TOTAL_MIB] = floor(read_scaled(c, "mem_info_vram_total", 1.0 / MIB, 1e7));
        r->of[READING_LIMIT_WATTS] = read_scaled(c, "power1_cap", 1e-6, 1e4);
        r->of[READING_MEMORY_MHZ] = read_scaled(c, "freq2_input", 1e-6, 1e4);
        r->of[READING_CELSIUS] = read_scaled(c, "temp2_input", 1e-3, 200);
    }
    r->of[READING_FREE_MIB] = r->of[READING_TOTAL_MIB] - r->of[READING_USED_MIB];
}

static enum gpu_health read_card(void *card, const gpu_look_list **looks, struct error *err)
{
    struct amd_card *c = card;
    struct gpu_look *look = &c->looks.items[0];
    bool is_thorough = c->turn++ % THOROUGH_TURNS == 0;
    double used_mib = look->readings.of[READING_USED_MIB];
    *looks = &c->looks;
    if (access(host_path(DRIVER "/%s", c->address).text, F_OK) < 0) {
        error_write(err, "the amdgpu driver no longer has it");
        c->turn = 0;
        return GPU_LOST;
    }
    if (!look->name.uuid[0])
        identify(c, &look->name);
    if (is_thorough)
        find_files(c);
    read_files(c, is_thorough, &look->readings);
    if (isnan(look->readings.of[READING_UTIL]) && isnan(look->readings.of[READING_USED_MIB])) {
        error_write(err, "its files in sysfs cannot be read");
        return GPU_FAILING;
    }
    if (is_thorough || used_mib != look->readings.of[READING_USED_MIB])
        list_processes(c, look);
    return GPU_WELL;
}

const struct vendor amd_vendor = {
    .name = "AMD",
    .open = open_driver,
    .close = close_driver,
    .count = count_cards,
    .attach = attach,
    .detach = detach,
    .read = read_card,
};
