/* Asks the CUDA driver what it has. This runs in a child, since a driver can hang or crash. */
#include "helper/helper.h"

#include "base/embedded.h"
#include "host/profile.h"
#include "os/system.h"

#include <stdio.h>

enum { INTEGRATED = 18, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum { STUB_LIBRARY = 34, NO_DEVICE = 100, NOT_FOUND = 500 };
enum { BLOCKS = 4, THREADS = 64, SEED = 0x5eed };

/* The Driver API, as cuda.h declares it. Each returns a CUresult. */
typedef struct {
    int (*cuDriverGetVersion)(int *);
    int (*cuInit)(unsigned);
    int (*cuDeviceGetCount)(int *);
    int (*cuDeviceGet)(int *, int);
    int (*cuDeviceGetAttribute)(int *, int, int);
    int (*cuDeviceGetName)(char *, int, int);
    int (*cuDeviceTotalMem_v2)(size_t *, int);
    int (*cuGetErrorName)(int, const char **);
    int (*cuDevicePrimaryCtxRetain)(void **, int);
    int (*cuCtxSetCurrent)(void *);
    int (*cuModuleLoadData)(void **, const void *);
    int (*cuModuleGetFunction)(void **, void *, const char *);
    int (*cuMemAlloc_v2)(uint64_t *, size_t);
    int (*cuLaunchKernel)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                          unsigned, void *, void **, void **);
    int (*cuMemcpyDtoH_v2)(void *, uint64_t, size_t);

    void *library;
    int result;         /* of the last call */
    const char *called; /* its name */
} driver;

/* Calls a function of the driver, and yields whether it exists and has succeeded. */
#define CALL(api, name, ...)                                                                       \
    ((api)->called = #name, *(void **)&(api)->name = wf_os_library_find((api)->library, #name),    \
     ((api)->result = (api)->name ? (api)->name(__VA_ARGS__) : NOT_FOUND) == 0)

static const char *failure_text(wf_scope *s, driver *api)
{
    static const struct {
        int result;
        const char *meaning;
    } known[] = {
        {STUB_LIBRARY, WF_CUDA_DRIVER " is the toolkit's stub, not a driver"},
        {NO_DEVICE,
         WF_ON_WINDOWS
             ? "the driver sees no GPU; check CUDA_VISIBLE_DEVICES and Device Manager"
             : "the driver sees no GPU; check CUDA_VISIBLE_DEVICES and the container's devices"},
        {802, "the system is not ready; on NVSwitch machines, start the fabric manager"},
        {803, WF_CUDA_DRIVER " does not match the kernel's driver; a reboot usually fixes that"},
        {804, "a cuda-compat library is in use, and this GPU does not support it"},
    };
    int result = api->result;
    const char *called = api->called, *name = "an error";
    for (size_t i = 0; i < WF_COUNT(known); i++)
        if (known[i].result == result)
            return known[i].meaning;
    (void)CALL(api, cuGetErrorName, result, &name);
    return wf_format(s, "%s returned %s (%d)", called, name ? name : "an error", result);
}

static const char *test_gpu(wf_scope *s, driver *api, int device)
{
    unsigned results[BLOCKS * THREADS] = {0}, seed = SEED;
    void *context, *module, *kernel;
    uint64_t memory;
    void *parameters[] = {&memory, &seed};
    if (!CALL(api, cuDevicePrimaryCtxRetain, &context, device) ||
        !CALL(api, cuCtxSetCurrent, context) ||
        !CALL(api, cuModuleLoadData, &module, wf_embedded_text("kernels/probe.ptx")) ||
        !CALL(api, cuModuleGetFunction, &kernel, module, "wheelfit_probe") ||
        !CALL(api, cuMemAlloc_v2, &memory, sizeof results) ||
        !CALL(api, cuLaunchKernel, kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, parameters,
              NULL) ||
        !CALL(api, cuMemcpyDtoH_v2, results, memory, sizeof results))
        return failure_text(s, api);
    for (unsigned i = 0; i < WF_COUNT(results); i++)
        if (results[i] != i * i + seed)
            return wf_format(s, "thread %u computed %u, not %u", i, results[i], i * i + seed);
    return "passed";
}

static bool add_gpu(wf_scope *s, wf_host *host, driver *api, int ordinal, bool test)
{
    int device, major, minor, integrated;
    char name[256] = "";
    size_t memory = 0;
    if (!CALL(api, cuDeviceGet, &device, ordinal) ||
        !CALL(api, cuDeviceGetAttribute, &major, CAPABILITY_MAJOR, device) ||
        !CALL(api, cuDeviceGetAttribute, &minor, CAPABILITY_MINOR, device) ||
        !CALL(api, cuDeviceGetAttribute, &integrated, INTEGRATED, device))
        return false;
    (void)CALL(api, cuDeviceGetName, name, sizeof name - 1, device);
    (void)CALL(api, cuDeviceTotalMem_v2, &memory, device);
    WF_PUSH(s, &host->gpus,
            (wf_gpu){wf_target_cuda(s, WF_CUBIN, (unsigned)(major * 10 + minor), 0),
                     wf_copy(s, name), memory, integrated, test ? test_gpu(s, api, device) : NULL});
    return true;
}

static void ask(wf_scope *s, wf_host *host, bool test)
{
    driver api = {.library = wf_os_library_open(WF_CUDA_DRIVER)};
    int version = 0, count = 0;
    if (!api.library) {
        bool is_absent;
        const char *error = wf_copy(s, wf_os_library_error(&is_absent, WF_CUDA_DRIVER));
        host->driver = (wf_driver){WF_NO, NULL, is_absent ? "absent" : "unloadable",
                                   is_absent ? "no NVIDIA driver is installed" : error};
        return;
    }
    bool works = CALL(&api, cuDriverGetVersion, &version) && CALL(&api, cuInit, 0) &&
                 CALL(&api, cuDeviceGetCount, &count);
    for (int i = 0; works && i < count; i++)
        works = add_gpu(s, host, &api, i, test);

    bool has_version = version > 0 && (works || api.result == NO_DEVICE);
    host->driver.usable = wf_maybe_of(has_version);
    if (has_version)
        host->driver.cuda =
            wf_version_of(s, (unsigned)version / 1000, (unsigned)version % 1000 / 10);
    if (!works) {
        host->driver.status = api.result == NO_DEVICE ? "no-device" : "error";
        if (api.result == STUB_LIBRARY)
            host->driver.status = "stub";
        host->driver.message = failure_text(s, &api);
    }
}

int wf_driver_main(wf_scope *s, int *status, const char *const *arguments)
{
    wf_host host = {0};
    ask(s, &host, wf_equal(arguments[0], "test"));
    wf_json document = wf_json_new_document(s);
    wf_profile_write_gpus(document, &host);
    *status = printf("\n%s\n", wf_json_print_line(document)) < 0;
    return WHEELFIT_OK;
}
