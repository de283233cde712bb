#include "model/counter.h"

#define SERVER(name, maker, role)                                                                  \
    {                                                                                              \
        name, maker, COUNTER_##role, false, false, NULL                                            \
    }
#define PROXY(name, maker)                                                                         \
    {                                                                                              \
        name, maker, COUNTER_REQUESTS, true, false, NULL                                           \
    }
/* Tokens that are added only when a request ends show nothing of one that is under way. */
#define TALLY(name, maker)                                                                         \
    {                                                                                              \
        name, maker, COUNTER_REQUESTS, false, true, NULL                                           \
    }

static const struct counter counters[] = {
    SERVER("vllm:request_success_total", "vLLM", REQUESTS),
    SERVER("vllm:generation_tokens_total", "vLLM", TOKENS),
    SERVER("vllm:prompt_tokens_total", "vLLM", TOKENS),
    SERVER("vllm:num_requests_running", "vLLM", IN_FLIGHT),
    SERVER("vllm:num_requests_waiting", "vLLM", IN_FLIGHT),
    SERVER("sglang:num_requests_total", "SGLang", REQUESTS),
    TALLY("sglang:generation_tokens_total", "SGLang"),
    TALLY("sglang:prompt_tokens_total", "SGLang"),
    SERVER("sglang:num_running_reqs", "SGLang", IN_FLIGHT),
    SERVER("sglang:num_queue_reqs", "SGLang", IN_FLIGHT),
    SERVER("nv_inference_request_success", "Triton", REQUESTS),
    SERVER("nv_inference_request_failure", "Triton", REQUESTS),
    SERVER("nv_inference_pending_request_count", "Triton", IN_FLIGHT),
    SERVER("tgi_request_count", "TGI", REQUESTS),
    TALLY("tgi_request_generated_tokens_sum", "TGI"),
    SERVER("tgi_batch_current_size", "TGI", IN_FLIGHT),
    SERVER("tgi_queue_size", "TGI", IN_FLIGHT),
    SERVER("ts_inference_requests_total", "TorchServe", REQUESTS),
    SERVER("request_predict_seconds_count", "KServe", REQUESTS),
    PROXY("revision_app_request_count", "Knative"),
    PROXY("kn_queueproxy_app_duration_seconds_count", "Knative"),
    PROXY("kn_serving_invocation_duration_seconds_count", "Knative"),
    PROXY("istio_requests_total", "Istio"),
    PROXY("envoy_cluster_upstream_rq_total", "Envoy"),
    PROXY("nginx_ingress_controller_requests", "ingress-nginx"),
};

/* Some collectors write "vllm_" for "vllm:", and OpenMetrics adds "_total" to a counter. */
static bool is_spelling_of(struct text name, const char *known)
{
    size_t i = 0;
    while (known[i] && i < name.length &&
           (name.at[i] == known[i] || (known[i] == ':' && name.at[i] == '_')))
        i++;
    return !known[i] && (i == name.length || text_is(text_after(name, i), "_total"));
}

bool counter_find(const struct settings *settings, struct text name, struct counter *out)
{
    for (size_t i = 0; i < settings->counters.count; i++) {
        const struct counter_settings *c = &settings->counters.items[i];
        if (is_spelling_of(name, c->metric)) {
            *out = (struct counter){c->metric, c->metric, c->role, c->is_proxy, false, c->workload};
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        if (is_spelling_of(name, counters[i].name)) {
            *out = counters[i];
            return true;
        }
    }
    return false;
}
