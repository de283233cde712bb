#include "telemetry/metric.h"

#include "model/agent_names.h"
#include "model/counter.h"
#include "model/gauge.h"

struct metric {
    enum signal signal;
    const char *unit;
    const char *names; /* Without the exporter's prefix. */
};

/* The names from dcgm-exporter 4.9 on carry their unit; the old names keep the old units. */
static const struct metric dcgm_metrics[] = {
    {SIGNAL_UTIL, "%", "DEV_GPU_UTIL"},
    {SIGNAL_UTIL, "ratio", "DEV_GPU_UTIL_RATIO"},
    {SIGNAL_MEMORY_BUSY, "%", "DEV_MEM_COPY_UTIL"},
    {SIGNAL_MEMORY_BUSY, "ratio", "DEV_MEMORY_UTIL_RATIO"},
    {SIGNAL_ENCODER, "%", "DEV_ENC_UTIL"},
    {SIGNAL_ENCODER, "ratio", "DEV_ENC_UTIL_RATIO"},
    {SIGNAL_DECODER, "%", "DEV_DEC_UTIL"},
    {SIGNAL_DECODER, "ratio", "DEV_DEC_UTIL_RATIO"},
    {SIGNAL_MEMORY_USED, "MiB", "DEV_FB_USED"},
    {SIGNAL_MEMORY_USED, "B", "DEV_FB_USED_BYTES"},
    {SIGNAL_MEMORY_TOTAL, "MiB", "DEV_FB_TOTAL"},
    {SIGNAL_MEMORY_TOTAL, "B", "DEV_FB_CAPACITY_BYTES"},
    {SIGNAL_POWER, "W", "DEV_POWER_USAGE|DEV_BOARD_POWER_WATTS"},
    {SIGNAL_POWER_LIMIT, "W",
     "DEV_POWER_MGMT_LIMIT|DEV_ENFORCED_POWER_LIMIT|DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS|DEV_"
     "BOARD_POWER_LIMIT_ENFORCED_WATTS"},
    {SIGNAL_ENERGY, "mJ", "DEV_TOTAL_ENERGY_CONSUMPTION|DEV_TOTAL_ENERGY_CONSUMPTION_total"},
    {SIGNAL_ENERGY, "J", "DEV_GPU_ENERGY_JOULES_TOTAL|DEV_GPU_ENERGY_JOULES_TOTAL_total"},
    {SIGNAL_CLOCK, "MHz", "DEV_SM_CLOCK"},
    {SIGNAL_CLOCK, "Hz", "DEV_SM_CLOCK_HERTZ"},
    {SIGNAL_XID, "", "DEV_XID_ERRORS|DEV_XID_ERROR"},
    {SIGNAL_GRAPHICS, "ratio", "PROF_GR_ENGINE_ACTIVE|PROF_GR_ENGINE_UTIL_RATIO"},
    {SIGNAL_SM, "ratio", "PROF_SM_ACTIVE|PROF_SM_UTIL_RATIO"},
    {SIGNAL_OCCUPANCY, "ratio", "PROF_SM_OCCUPANCY|PROF_SM_OCCUPANCY_RATIO"},
    {SIGNAL_TENSOR, "ratio", "PROF_PIPE_TENSOR_ACTIVE|PROF_TENSOR_UTIL_RATIO"},
    {SIGNAL_DRAM, "ratio", "PROF_DRAM_ACTIVE|PROF_DRAM_UTIL_RATIO"},
    {SIGNAL_PCIE_TX, "B/s", "PROF_PCIE_TX_BYTES"},
    {SIGNAL_PCIE_RX, "B/s", "PROF_PCIE_RX_BYTES"},
    {SIGNAL_NVLINK_TX, "B/s", "PROF_NVLINK_TX_BYTES|DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND"},
    {SIGNAL_NVLINK_RX, "B/s", "PROF_NVLINK_RX_BYTES"},
    {SIGNAL_NVLINK_TX, "MB/s", "DEV_NVLINK_BANDWIDTH_TOTAL"},
    {0},
};

static const struct metric amd_metrics[] = {
    {SIGNAL_UTIL, "%", "gfx_activity|usage"},
    {SIGNAL_GRAPHICS, "%", "gfx_busy_instantaneous"},
    {SIGNAL_MEMORY_BUSY, "%", "umc_activity"},
    {SIGNAL_POWER, "W", "power_usage|package_power|average_package_power"},
    {SIGNAL_ENERGY, "uJ", "energy_consumed"},
    {SIGNAL_MEMORY_USED, "MB", "used_vram"},
    {SIGNAL_MEMORY_TOTAL, "MB", "total_vram|total_memory"},
    {SIGNAL_SM, "%", "prof_sm_active"},
    {SIGNAL_TENSOR, "%", "prof_tensor_active_percent"},
    {SIGNAL_OCCUPANCY, "%", "prof_occupancy_percent"},
    {0},
};

static const struct metric smi_metrics[] = {
    {SIGNAL_UTIL, "ratio", "utilization_gpu_ratio"},
    {SIGNAL_MEMORY_BUSY, "ratio", "utilization_memory_ratio"},
    {SIGNAL_ENCODER, "ratio", "utilization_encoder_ratio"},
    {SIGNAL_DECODER, "ratio", "utilization_decoder_ratio"},
    {SIGNAL_MEMORY_USED, "B", "memory_used_bytes"},
    {SIGNAL_MEMORY_TOTAL, "B", "memory_total_bytes"},
    {SIGNAL_POWER, "W", "power_draw_watts|power_draw_average_watts"},
    {SIGNAL_POWER_LIMIT, "W", "enforced_power_limit_watts|power_limit_watts"},
    {SIGNAL_CLOCK, "Hz", "clocks_current_sm_clock_hz"},
    {0},
};

static const char *find_aside(struct text name)
{
    return text_is(name, AGENT_PEAK)                           ? ASIDE_PEAK
           : text_is_any(name, AGENT_HOLDERS "|" AGENT_HOLDER) ? ASIDE_ROLL
                                                               : NULL;
}

static const struct {
    const char *prefix, *name;
    const struct metric *metrics;
} exporters[] = {
    {"DCGM_FI_", "dcgm-exporter", dcgm_metrics},
    {"gpu_", "AMD's exporter", amd_metrics},
    {"amd_gpu_", "AMD's exporter", amd_metrics},
    {"nvidia_smi_", "nvidia_gpu_exporter", smi_metrics},
};

bool metric_is_of_gpu(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (text_starts(name, exporters[i].prefix))
            return true;
    return find_aside(text_trim(text_cut(&name, '{'))) != NULL;
}

static struct field find_metric(struct text name)
{
    const char *aside = find_aside(name);
    if (aside)
        return (struct field){FIELD_SIGNAL, SIGNAL_GRAPHICS, 1,
                              strcmp(aside, ASIDE_PEAK) == 0 ? PERCENT : 1, SHARE_KNOWN};
    if (text_is(name, "nvidia_smi_gpu_info"))
        return (struct field){.kind = FIELD_LABEL, .id = LABEL_MODEL};
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        if (!text_starts(name, exporters[i].prefix))
            continue;
        struct text rest = text_after(name, strlen(exporters[i].prefix));
        for (const struct metric *m = exporters[i].metrics; m->names; m++)
            if (text_is_any(rest, m->names))
                return (struct field){FIELD_SIGNAL, m->signal, 1,
                                      m->unit[0] ? unit_find(text_of(m->unit)).scale : 1,
                                      SHARE_KNOWN};
    }
    return (struct field){0};
}

struct field metric_field(struct text name)
{
    /* As a column's name, this one is anybody's, and its scale is not known. */
    return text_is(name, "gpu_usage") || find_aside(name) ? (struct field){0} : find_metric(name);
}

const char *metric_exporter(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(exporters); i++)
        if (text_starts(name, exporters[i].prefix) && find_metric(name).kind)
            return exporters[i].name;
    return find_aside(name) ? "gpureap's agent" : NULL;
}

bool metric_is_noted(const struct settings *settings, struct text name)
{
    if (!text_starts(name, "kube_"))
        return settings && (counter_find(settings, name, &(struct counter){0}) ||
                            gauge_find(settings, name).role);
    return text_is_any(
        text_after(name, strlen("kube_")),
        "pod_container_resource_requests|pod_container_resource_limits|pod_status_phase|pod_info|"
        "pod_owner|"
        "pod_labels|pod_annotations|pod_container_info|replicaset_owner|job_owner|namespace_labels|"
        "node_labels|node_spec_unschedulable|node_status_condition|node_status_capacity");
}

bool metric_is_device_ratio(struct text series)
{
    return text_starts(series, "DCGM_FI_DEV_") && text_has(text_cut(&series, '{'), "_UTIL_RATIO");
}

int64_t metric_most(unsigned signal, const struct labels *labels)
{
    const struct signal_info *info = &signal_infos[signal];
    return info->most *
           (info->dimension == DIMENSION_SHARE && labels->of[LABEL_INSTANCE].length ? 7 : 1);
}

static size_t name_length(struct text t)
{
    size_t length = 0;
    while (length < t.length && (is_letter(t.at[length]) || t.at[length] == '_' ||
                                 (length && (is_digit(t.at[length]) || t.at[length] == ':'))))
        length++;
    return length;
}

static void skip_blanks(struct text *t)
{
    while (t->length && is_blank(t->at[0]))
        *t = text_after(*t, 1);
}

static bool take_char(struct text *t, char c)
{
    skip_blanks(t);
    if (!t->length || t->at[0] != c)
        return false;
    *t = text_after(*t, 1);
    return true;
}

/* Takes name="value" and the comma after it. The value keeps its escapes. */
static bool take_label(struct text *t, struct text *name, struct text *value)
{
    skip_blanks(t);
    *name = (struct text){t->at, name_length(*t)};
    *t = text_after(*t, name->length);
    if (!name->length || !take_char(t, '=') || !take_char(t, '"'))
        return false;
    size_t length = 0;
    while (length < t->length && t->at[length] != '"')
        length += t->at[length] == '\\' ? 2 : 1;
    if (length >= t->length)
        return false;
    *value = (struct text){t->at, length};
    *t = text_after(*t, length + 1);
    return take_char(t, ',') || (t->length && t->at[0] == '}');
}

size_t metric_series_length(struct text t)
{
    size_t named = name_length(t);
    struct text rest = text_after(t, named), name, value;
    if (!take_char(&rest, '{'))
        return named;
    while (!take_char(&rest, '}'))
        if (!take_label(&rest, &name, &value))
            return 0;
    return t.length - rest.length;
}

/* Labels that decide others. */
enum {
    EXTRA_NAME = LABEL_COUNT,
    EXTRA_TARGET,
    EXTRA_EXPORTED_POD,
    EXTRA_OLD_POD,
    EXTRA_NODE,
    EXTRA_CONTAINER,
    EXTRA_PARTITION_ID,
    EXTRA_PARTITION_TYPE,
    EXTRA_END
};

/* In order of rank. Prometheus renames a label to exported_* when it clashes with the target's. */
static const struct {
    int id;
    const char *names;
} label_names[] = {
    {LABEL_UUID, "uuid|gpu_uuid"},
    {LABEL_INDEX, "gpu|gpu_id|index"},
    {LABEL_BUS, "pci_bus_id"},
    {LABEL_MODEL, "modelName|card_series"},
    {LABEL_HOST, "exported_hostname"},
    {LABEL_HOST, "hostname"},
    {EXTRA_EXPORTED_POD, "exported_pod|exported_pod_name"},
    {LABEL_NAMESPACE, "exported_namespace|pod_namespace"},
    {LABEL_NAMESPACE, "namespace"},
    {EXTRA_OLD_POD, "pod_name"},
    {LABEL_POD, "pod"},
    {LABEL_POD_UID, "pod_uid"},
    {LABEL_JOB, "hpc_job|job_id"},
    {LABEL_USER, "job_user|hpc_user|user"},
    {LABEL_ACCOUNT, "job_account|account"},
    {LABEL_PARTITION, "job_partition|partition"},
    {LABEL_CLUSTER, "cluster|cluster_name"},
    {LABEL_INSTANCE, "GPU_I_ID"},
    {LABEL_PROFILE, "GPU_I_PROFILE"},
    {LABEL_SERIAL, "serial_number|serial"},
    {LABEL_MINOR, "minor_number|DCGM_FI_DEV_MINOR_NUMBER|DCGM_FI_DEV_GPU_MINOR_NUMBER|minor"},
    {LABEL_MODEL, "name|card_model"},
    {EXTRA_NODE, "node|kubernetes_node|nodename|host"},
    {LABEL_REPLICA, "replica|prometheus_replica|__replica__"},
    {LABEL_DISPLAY, "display_active"},
    {LABEL_HOLDER, AGENT_LABEL_NAME},
    {LABEL_HOLDER_KIND, AGENT_LABEL_KIND},
    {LABEL_HOLDER_ID, AGENT_LABEL_ID},
    {LABEL_HOLDER_STARTED, AGENT_LABEL_STARTED},
    {EXTRA_NAME, "__name__"},
    {EXTRA_TARGET, "instance"},
    {EXTRA_CONTAINER, "container"},
    {EXTRA_PARTITION_ID, "gpu_partition_id"},
    {EXTRA_PARTITION_TYPE, "gpu_compute_partition_type"},
};

/* `out` has room for the value, so that earlier values stay where they are. */
static struct text unescape(struct text value, struct buffer *out)
{
    if (!memchr(value.at, '\\', value.length))
        return value;
    size_t start = out->length;
    for (size_t i = 0; i < value.length; i++) {
        bool escaped = value.at[i] == '\\';
        i += escaped;
        out->data[out->length++] = (char)(escaped && value.at[i] == 'n' ? '\n' : value.at[i]);
    }
    return (struct text){out->data + start, out->length - start};
}

struct found {
    struct text of[EXTRA_END];
    size_t ranks[EXTRA_END];
};

static void offer_label(struct found *found, struct text name, struct text value)
{
    for (size_t i = 0; value.length && i < COUNT_OF(label_names); i++) {
        int id = label_names[i].id;
        if (!text_is_any(name, label_names[i].names))
            continue;
        if (!found->of[id].length || i < found->ranks[id]) {
            found->of[id] = value;
            found->ranks[id] = i;
        }
        return;
    }
}

static bool read_labels(struct text rest, struct found *found, struct buffer *unescaped)
{
    unescaped->length = 0;
    buffer_reserve(unescaped, rest.length);
    for (struct text name, value; !take_char(&rest, '}');) {
        if (!take_label(&rest, &name, &value))
            return false;
        offer_label(found, name, unescape(value, unescaped));
    }
    return true;
}

struct text metric_series_key(struct text t, struct series_key *key, struct buffer *unescaped)
{
    struct text rest = text_after(t, name_length(t)), name, value;
    series_key_add(key, text_of("__name__"), text_between(t.at, rest.at));
    unescaped->length = 0;
    buffer_reserve(unescaped, rest.length);
    for (take_char(&rest, '{'); take_label(&rest, &name, &value);)
        series_key_add(key, name, unescape(value, unescaped));
    return series_key_take(key);
}

struct text metric_without_port(struct text address)
{
    const char *colon = address.length ? memrchr(address.at, ':', address.length) : NULL;
    bool has_port = colon && text_all_digits(text_between(colon + 1, address.at + address.length));
    return has_port ? text_between(address.at, colon) : address;
}

static void forget_pod(struct labels *labels)
{
    labels->of[LABEL_EXPORTER_POD] = labels->of[LABEL_POD];
    labels->of[LABEL_POD] = labels->of[LABEL_NAMESPACE] = labels->of[LABEL_POD_UID] =
        (struct text){0};
}

static bool is_exporter(struct text pod)
{
    return text_has(pod, "dcgm-exporter") || text_has(pod, "gpu-exporter") ||
           text_has(pod, "metrics-exporter") || text_has(pod, "gpureap-agent");
}

void metric_disown_exporter(struct labels *labels)
{
    if (is_exporter(labels->of[LABEL_POD]))
        forget_pod(labels);
}

/* A partitioned AMD card reports activity and power on partition 0, and zeros on the rest. */
static void resolve_partition(struct metric_series *s, const struct text found[EXTRA_END])
{
    bool partitioned = text_is_any(found[EXTRA_PARTITION_TYPE], "dpx|tpx|qpx|cpx") &&
                       found[EXTRA_PARTITION_ID].length;
    if (!partitioned)
        return;
    s->labels.of[LABEL_INSTANCE] = found[EXTRA_PARTITION_ID];
    s->labels.of[LABEL_PROFILE] = found[EXTRA_PARTITION_TYPE];
    if (found[LABEL_SERIAL].length)
        s->labels.of[LABEL_UUID] = (struct text){0};
    bool is_own =
        s->field.id == SIGNAL_GRAPHICS || signal_infos[s->field.id].dimension == DIMENSION_SIZE;
    if (!is_own && !text_is(found[EXTRA_PARTITION_ID], "0"))
        s->field.kind = FIELD_NONE;
}

static void settle_series(struct text name, const struct text found[EXTRA_END],
                          struct metric_series *out)
{
    name = name.length ? name : found[EXTRA_NAME];
    out->field = find_metric(name);

    struct labels *labels = &out->labels;
    memcpy(labels->of, found, sizeof labels->of);
    labels->of[LABEL_ASIDE] = text_of(find_aside(name));
    for (enum label i = LABEL_HOLDER; i < LABEL_ASIDE && !text_is(name, AGENT_HOLDER); i++)
        labels->of[i] = (struct text){0};
    /* An exporter that is not told its node gives its pod's name. */
    if (found[EXTRA_NODE].length && (!found[LABEL_HOST].length || is_exporter(found[LABEL_HOST])))
        labels->of[LABEL_HOST] = found[EXTRA_NODE];
    if (!labels->of[LABEL_HOST].length)
        labels->of[LABEL_HOST] = metric_without_port(found[EXTRA_TARGET]);
    else
        labels->of[LABEL_ADDRESS] = metric_without_port(found[EXTRA_TARGET]);
    if (found[EXTRA_EXPORTED_POD].length) {
        labels->of[LABEL_EXPORTER_POD] = found[LABEL_POD];
        labels->of[LABEL_POD] = found[EXTRA_EXPORTED_POD];
    } else if (found[EXTRA_OLD_POD].length) {
        labels->of[LABEL_POD] = found[EXTRA_OLD_POD];
        metric_disown_exporter(labels);
    } else if (found[EXTRA_TARGET].length && text_is(found[EXTRA_CONTAINER], "exporter")) {
        forget_pod(labels);
    } else {
        metric_disown_exporter(labels);
    }
    resolve_partition(out, found);
}

bool metric_series_parse(struct text t, struct metric_series *out)
{
    struct found found = {0};
    struct text name = {t.at, name_length(t)}, rest = text_after(t, name.length);
    if (take_char(&rest, '{') && !read_labels(rest, &found, &out->unescaped))
        return false;
    settle_series(name, found.of, out);
    return true;
}

void metric_series_of_key(struct text key, struct metric_series *out)
{
    struct found found = {0};
    struct text name = text_cut(&key, 0);
    while (key.length) {
        struct text label = text_cut(&key, 0);
        offer_label(&found, label, text_cut(&key, 0));
    }
    settle_series(name, found.of, out);
}
