/* agent_names.h - the agent's own metrics and labels that bear on verdicts, for it and its readers.
 */
#ifndef GPUREAP_MODEL_AGENT_NAMES_H
#define GPUREAP_MODEL_AGENT_NAMES_H

/* The busiest second since the report before. */
#define AGENT_PEAK "gpureap_device_activity_peak_percent"
/* These two are a roll call: a device's count of holders, and a series for each of them. */
#define AGENT_HOLDERS "gpureap_device_holders"
#define AGENT_HOLDER "gpureap_device_holder_info"
/* Rises while a holder shows life on the host. */
#define AGENT_LIVELY "gpureap_holder_lively_seconds_total"

/* A holder that is no pod or job is named "COMMAND:PID", or "COMMAND:CONTAINER". */
#define AGENT_LABEL_NAME "holder"
#define AGENT_LABEL_KIND "holder_kind"
#define AGENT_LABEL_ID "holder_id"
#define AGENT_LABEL_STARTED "holder_started"

/* Kinds. The last is for a device that only the machine's own programs use, such as Xorg. */
#define AGENT_KIND_PROCESS "process"
#define AGENT_KIND_CONTAINER "container"
#define AGENT_KIND_SYSTEM "system"

/* The command of a notebook's kernel, whatever its language. */
#define AGENT_NOTEBOOK "notebook"

#endif
