// CUPTI's callback API, with its one subscriber.
#include "core/api.h"

#include <cupti.h>
#include <stdatomic.h>

static struct CUpti_Subscriber_st {
    _Atomic bool taken;
    CUpti_CallbackFunc callback;
    void *user_data;
    _Atomic bool enabled[CUPTI_CB_DOMAIN_SIZE][1024];
} only;

static void on_call(struct sim_call *call, bool entering) {
    if (!only.enabled[call->domain][call->callback_id])
        return;
    CUpti_CallbackData data = {.callbackSite = entering ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                               .functionName = call->name,
                               .functionParams = call->parameters,
                               .functionReturnValue = entering ? NULL : &call->result,
                               .contextUid = 1,
                               .correlationData = &call->subscriber_data,
                               .correlationId = call->correlation_id};
    only.callback(only.user_data, (CUpti_CallbackDomain)call->domain, call->callback_id, &data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *user_data) {
    if (atomic_exchange(&only.taken, true))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    only.callback = callback;
    only.user_data = user_data;
    sim_observer.call = on_call;
    *subscriber = &only;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (subscriber != &only || domain >= CUPTI_CB_DOMAIN_SIZE || id >= sizeof only.enabled[0])
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (domain > CUPTI_CB_DOMAIN_RUNTIME_API && domain != CUPTI_CB_DOMAIN_STATE)
        sim_unmodelled("this domain in cuptiEnableCallback");
    only.enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name) {
    *name = sim_callback_name((enum sim_domain)domain, id);
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text) {
    *text = result == CUPTI_SUCCESS ? "CUPTI_SUCCESS" : "an error in the simulated CUPTI";
    return CUPTI_SUCCESS;
}
