// THC's state, streams, memory and checks. torch keeps that state to itself now, so each macro
// drops its first argument: sources declare `extern THCState *state`, which no library defines any
// more.
#pragma once
#include <ATen/ATen.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/Exceptions.h>
#include <TH/THGeneral.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <cuda.h>

struct THCState {
};

namespace wheelfit::thc
{
inline THCState *start()
{
    static THCState state;
    // The first tensor on a GPU starts torch's allocator.
    at::empty({0}, at::kCUDA);
    return &state;
}
} // namespace wheelfit::thc

// It used to return the state. A macro that follows a dot must begin with another member.
#define lazyInitCUDA() hasCUDA() ? ::wheelfit::thc::start() : nullptr
#define getTHCState() lazyInitCUDA()

#define THCState_getCurrentStream(state) ::at::cuda::getCurrentCUDAStream().stream()
#define THCState_getCurrentStreamOnDevice(state, device)                                           \
    ::at::cuda::getCurrentCUDAStream(device).stream()
#define THCudaMalloc(state, size) ::c10::cuda::CUDACachingAllocator::raw_alloc(size)
#define THCudaFree(state, pointer) ::c10::cuda::CUDACachingAllocator::raw_delete(pointer)
#define THCudaCheck(status) C10_CUDA_CHECK(status)
#define THCudaCheckWarn(status) C10_CUDA_CHECK_WARN(status)
#define THCublasCheck(status) TORCH_CUDABLAS_CHECK(status)
