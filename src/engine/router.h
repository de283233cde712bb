/* router.h - what the parts of routing share. Private to them. */
#ifndef GPUREAP_ENGINE_ROUTER_H
#define GPUREAP_ENGINE_ROUTER_H

#include "engine/cast.h"
#include "engine/hosts.h"

#define NAMESPACE_LABELS                                                                           \
    "exported_namespace|namespace|kubernetes_namespace|k8s_namespace_name|namespace_name"
#define POD_LABELS "exported_pod|pod|pod_name|kubernetes_pod_name|k8s_pod_name"
#define JOB_LABELS "hpc_job|slurm_job_id|slurm_job|job_id"
#define SERVICE_LABELS "exported_service|service|kubernetes_name"
#define CLUSTER_LABELS "cluster|cluster_name"

typedef ARRAY(uint32_t) place_list;

struct router {
    struct cast *cast;
    struct hosts *hosts;
    struct audit *audit;
    struct map members, groups; /* A place_list by namespace and name. */
    struct buffer key;
    const struct chronicle_series *series;
    size_t first, end; /* Of its stretches, those being routed. */
    struct counter counter;
    place_list found;
};

static inline const char *router_label(const struct router *r, const char *names)
{
    return chronicle_label(r->series, names);
}

/* route_give.c: these add the stretches being routed. The first makes the traffic if it is NULL;
 * the others give to those found, and return true. */
void router_add_to(struct router *r, struct traffic **traffic, bool is_proxy);
bool router_give_to_members(struct router *r);
bool router_give_to_groups(struct router *r);

/* route_host.c */
/* The host that the series comes from, by its name or its exporter's address; or NULL. */
const struct host *router_find_host(struct router *r);
/* Whether it names a machine like the fleet's, such as node7 beside node1, that is none of them. */
bool router_is_from_elsewhere(struct router *r);
bool router_route_by_host(struct router *r);

#endif
