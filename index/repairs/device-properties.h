// cudaDeviceProp with the members that it has lost. Every unit of a build gets this header, so that
// they agree on the type. The headers that name the real type must be read before the macros.
#if defined(__cplusplus) && __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>

struct wheelfit_device_properties : cudaDeviceProp {
    int clockRate, memoryClockRate, computeMode;
    int deviceOverlap, kernelExecTimeoutEnabled, singleToDoublePrecisionPerfRatio;
};

inline cudaError_t wheelfit_get_device_properties(wheelfit_device_properties *found, int device)
{
    const struct {
        int *member;
        cudaDeviceAttr attribute;
    } lost[] = {
        {&found->clockRate, cudaDevAttrClockRate},
        {&found->memoryClockRate, cudaDevAttrMemoryClockRate},
        {&found->computeMode, cudaDevAttrComputeMode},
        {&found->deviceOverlap, cudaDevAttrGpuOverlap},
        {&found->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout},
        {&found->singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio}};
    cudaError_t status = cudaGetDeviceProperties(found, device);
    for (const auto &each : lost)
        if (status == cudaSuccess)
            status = cudaDeviceGetAttribute(each.member, each.attribute, device);
    return status;
}

#if __has_include(<ATen/cuda/CUDAContext.h>)
#include <ATen/cuda/CUDAContext.h>
#include <map>
#include <mutex>

namespace at::cuda
{
// As torch does, it asks once for each device, and the answer lasts.
inline wheelfit_device_properties *wheelfit_properties(int device = -1)
{
    static std::mutex mutex;
    static std::map<int, wheelfit_device_properties> known;
    std::lock_guard<std::mutex> lock(mutex);
    device = device == -1 ? c10::cuda::current_device() : device;
    if (!known.count(device)) {
        wheelfit_device_properties found;
        C10_CUDA_CHECK(wheelfit_get_device_properties(&found, device));
        known[device] = found;
    }
    return &known[device];
}
} // namespace at::cuda

#define getDeviceProperties wheelfit_properties
#define getCurrentDeviceProperties wheelfit_properties
#endif

#define cudaDeviceProp wheelfit_device_properties
#define cudaGetDeviceProperties wheelfit_get_device_properties
#endif
