#include "callbacks.h"

#include "recorder/calls.h"
#include "recorder/notices.h"
#include "recorder/session.h"
#include "recorder/strings.h"
#include "tracer.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_CALLBACK_ID = 2048, // CUDA 13 has about 800 in the larger domain.
};

enum role {
    ROLE_NONE,
    ROLE_PLAIN,
    ROLE_ISSUES_WORK,
    ROLE_RESETS_DEVICE,
};

// Calls are chosen by how their names go on after "cu" or "cuda", so that the variants of later
// releases are covered too. The first match holds.
static const struct {
    const char *prefix;
    enum role role;
} wanted[] = {
    {"LaunchHostFunc", ROLE_PLAIN},
    {"Launch", ROLE_ISSUES_WORK},
    {"GraphLaunch", ROLE_ISSUES_WORK},
    {"Memcpy", ROLE_ISSUES_WORK},
    {"Memset", ROLE_ISSUES_WORK},
    {"DeviceReset", ROLE_RESETS_DEVICE},
    {"DeviceSynchronize", ROLE_PLAIN},
    {"CtxSynchronize", ROLE_PLAIN},
    {"StreamSynchronize", ROLE_PLAIN},
    {"EventSynchronize", ROLE_PLAIN},
    {"EventRecord", ROLE_PLAIN},
    {"StreamWaitEvent", ROLE_PLAIN},
    {"StreamBeginCapture", ROLE_PLAIN},
    {"StreamEndCapture", ROLE_PLAIN},
    {"Malloc", ROLE_PLAIN},
    {"Free", ROLE_PLAIN},
    {"HostAlloc", ROLE_PLAIN},
    {"HostRegister", ROLE_PLAIN},
    {"MemAlloc", ROLE_PLAIN},
    {"MemFree", ROLE_PLAIN},
    {"MemHostAlloc", ROLE_PLAIN},
    {"MemHostRegister", ROLE_PLAIN},
};

static struct call {
    uint16_t name_id;
    uint8_t role;
} driver_calls[MAX_CALLBACK_ID], runtime_calls[MAX_CALLBACK_ID];

// Which levels of the open call a callback entered, a bit for each depth. An exit can come
// without its entry, from a call that was under way when recording began.
static _Thread_local uint32_t entered;

static void on_api(const struct call *call, const CUpti_CallbackData *data) {
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (call->role == ROLE_RESETS_DEVICE) // A reset discards what has not been delivered.
            tracer_flush(false);
        entered |= 1U << calls_enter(call->name_id) % 32;
        if (call->role == ROLE_ISSUES_WORK)
            calls_link(data->correlationId);
        return;
    }
    unsigned depth = calls_depth();
    if (depth > 0 && entered & 1U << depth % 32) {
        entered &= ~(1U << depth % 32);
        const int *result = data->functionReturnValue;
        calls_leave(depth, !result || *result == 0);
    }
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data) {
    (void)unused;
    if (!session_recording() || id >= MAX_CALLBACK_ID)
        return;
    int job_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && driver_calls[id].role)
        on_api(&driver_calls[id], data);
    else if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && runtime_calls[id].role)
        on_api(&runtime_calls[id], data);
    else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR)
        notice("CUPTI failed and shut itself down: later device work is not recorded");
    errno = job_errno;
}

static enum role role_of(const char *name) {
    while (*name && !isupper((unsigned char)*name))
        name++;
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        if (strncmp(name, wanted[i].prefix, strlen(wanted[i].prefix)) == 0)
            return wanted[i].role;
    return ROLE_NONE;
}

// CUPTI adds the release that introduced a runtime call, as in cudaMalloc_v3020.
static uint16_t name_id_of(const char *name) {
    char plain[128];
    snprintf(plain, sizeof plain, "%s", name);
    char *suffix = strrchr(plain, '_');
    if (suffix && suffix[1] == 'v' && strspn(suffix + 2, "0123456789") >= 4)
        *suffix = '\0';
    return strings_name_id(plain);
}

static void enable_domain(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                          struct call *calls) {
    for (uint32_t id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name || !role_of(name))
            continue;
        calls[id] = (struct call){name_id_of(name), (uint8_t)role_of(name)};
        cupti.EnableCallback(1, subscriber, domain, id);
    }
}

CUptiResult callbacks_subscribe(void) {
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = cupti.Subscribe(&subscriber, on_callback, NULL);
    if (result != CUPTI_SUCCESS)
        return result;
    enable_domain(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_calls);
    enable_domain(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_calls);
    // Releases before 12.2 refuse this one, and nothing else depends on it.
    cupti.EnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
    return CUPTI_SUCCESS;
}
