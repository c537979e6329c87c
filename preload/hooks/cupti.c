// The calls with which a profiler inside the job, such as PyTorch's, takes CUPTI. It has room for
// one client, and the job comes first.
#include "device/cupti_library.h"
#include "device/tracer.h"
#include "hook.h"
#include "recorder/session.h"

#include <errno.h>

static void make_room(void) {
    int job_errno = errno;
    if (!session_inherited())
        tracer_step_aside();
    errno = job_errno;
}

#define FOR_RELEASE(major, name, ...)                                                         \
    HOOK_EXPORTED CUptiResult hook_##name##_##major(HOOK_EACH(HOOK_PARAMETER, __VA_ARGS__)) { \
        static struct hook hook = {#name, "libcupti", "libcupti.so." #major, NULL, 0};        \
        CUptiResult (*real)(__VA_ARGS__) = hook_real(&hook);                                  \
        if (!real)                                                                            \
            return CUPTI_ERROR_NOT_INITIALIZED;                                               \
        make_room();                                                                          \
        return real(HOOK_EACH(HOOK_ARGUMENT, __VA_ARGS__));                                   \
    }                                                                                         \
    __asm__(".symver hook_" #name "_" #major ", " #name "@libcupti.so." #major);
#define CALL(name, ...)                        \
    HOOK_CHECK(name, CUptiResult, __VA_ARGS__) \
    FOR_RELEASE(12, name, __VA_ARGS__) FOR_RELEASE(13, name, __VA_ARGS__)

// clang-format off
CALL(cuptiSubscribe, CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *)
CALL(cuptiActivityRegisterCallbacks, CUpti_BuffersCallbackRequestFunc, CUpti_BuffersCallbackCompleteFunc)
CALL(cuptiActivityRegisterTimestampCallback, CUpti_TimestampCallbackFunc)
CALL(cuptiActivitySetAttribute, CUpti_ActivityAttribute, size_t *, void *)
#if CUPTI_API_VERSION >= 130000
HOOK_CHECK(cuptiSubscribe_v2, CUptiResult, CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *, CUpti_SubscriberParams *)
#endif
FOR_RELEASE(13, cuptiSubscribe_v2, CUpti_SubscriberHandle *, CUpti_CallbackFunc, void *, void *)
// clang-format on
