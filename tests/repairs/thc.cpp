#include "blas.h"

#include <THC/THC.h>
#include <c10/cuda/CUDAGuard.h>

// No library defines it.
extern THCState *state;

#define WITH_STATE(call) [](auto... arguments) { return call(state, arguments...); }

static void batches()
{
    const int64_t L = LEADING;
    at::Tensor a = operand(at::kFloat), b = operand(at::kFloat), c = operand(at::kFloat);
    at::Tensor left = at::stack({a, b}).cuda(), right = at::stack({b, a}).cuda();
    at::Tensor expected = at::stack({product('t', 'n', 3, 4, 5, 2, a, L, b, L, 3, c, L),
                                     product('t', 'n', 3, 4, 5, 2, b, L, a, L, 3, c, L)});
    at::Tensor out = at::stack({c, c}).cuda();
    float *x = left.data_ptr<float>(), *y = right.data_ptr<float>(), *z = out.data_ptr<float>();
    THCudaBlas_SgemmStridedBatched(state, 't', 'n', 3, 4, 5, 2, x, L, L * L, y, L, L * L, 3, z, L,
                                   L * L, 2);
    EXPECT(out.cpu().equal(expected));

    out.copy_(c);
    float *pointers[] = {x, x + L * L, y, y + L * L, z, z + L * L};
    float **there = static_cast<float **>(THCudaMalloc(state, sizeof pointers));
    THCudaCheck(cudaMemcpyAsync(there, pointers, sizeof pointers, cudaMemcpyHostToDevice,
                                THCState_getCurrentStream(state)));
    THCudaBlas_SgemmBatched(state, 't', 'n', 3, 4, 5, 2, (const float **)there, L,
                            (const float **)there + 2, L, 3, there + 4, L, 2);
    EXPECT(out.cpu().equal(expected));
    THCudaFree(state, there);
}

void thc()
{
    THCState *own = at::globalContext().lazyInitCUDA();
    EXPECT(own);
    c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
    c10::cuda::CUDAStreamGuard guard(stream);
    EXPECT(THCState_getCurrentStream(own) == stream.stream());
    check_blas<float>(at::kCUDA, WITH_STATE(THCudaBlas_Sgemm), WITH_STATE(THCudaBlas_Sgemv),
                      WITH_STATE(THCudaBlas_Sger), WITH_STATE(THCudaBlas_Sdot));
    check_blas<double>(at::kCUDA, WITH_STATE(THCudaBlas_Dgemm), WITH_STATE(THCudaBlas_Dgemv),
                       WITH_STATE(THCudaBlas_Dger), WITH_STATE(THCudaBlas_Ddot));
    batches();
    EXPECT(throws<c10::Error>("invalid argument", [] { THCudaCheck(cudaErrorInvalidValue); }));
}
