// THC's BLAS, over cuBLAS with torch's own handle, and so on torch's current stream.
#pragma once
#include <THC/THCGeneral.h>
#include <algorithm>
#include <climits>
#include <cublas_v2.h>

namespace wheelfit::thc
{
inline int narrow(int64_t size)
{
    TORCH_CHECK(size <= INT_MAX, "cuBLAS takes no size above ", INT_MAX);
    return static_cast<int>(size);
}

inline cublasOperation_t operation(char letter)
{
    TORCH_CHECK(letter == 'n' || letter == 't' || letter == 'c', "trans must be one of: t, n, c");
    return letter == 'n' ? CUBLAS_OP_N : letter == 't' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

// A single column has no next one, so THC took any distance to it. cuBLAS does not. The size is
// that which the matrix has after the operation.
inline int leading(int64_t given, char letter, int64_t rows, int64_t columns)
{
    if (letter != 'n')
        std::swap(rows, columns);
    return narrow(columns <= 1 ? std::max<int64_t>(rows, 1) : given);
}

template <typename T, auto call>
T dot(int64_t n, const T *x, int64_t incx, const T *y, int64_t incy)
{
    T result;
    THCublasCheck(call(at::cuda::getCurrentCUDABlasHandle(), narrow(n), x,
                       n == 1 ? 1 : narrow(incx), y, n == 1 ? 1 : narrow(incy), &result));
    return result;
}

template <typename T, auto call>
void gemv(char trans, int64_t m, int64_t n, T alpha, const T *a, int64_t lda, const T *x,
          int64_t incx, T beta, T *y, int64_t incy)
{
    THCublasCheck(call(at::cuda::getCurrentCUDABlasHandle(), operation(trans), narrow(m), narrow(n),
                       &alpha, a, leading(lda, 'n', m, n), x, narrow(incx), &beta, y,
                       narrow(incy)));
}

template <typename T, auto call>
void ger(int64_t m, int64_t n, T alpha, const T *x, int64_t incx, const T *y, int64_t incy, T *a,
         int64_t lda)
{
    THCublasCheck(call(at::cuda::getCurrentCUDABlasHandle(), narrow(m), narrow(n), &alpha, x,
                       narrow(incx), y, narrow(incy), a, leading(lda, 'n', m, n)));
}

// With a `count`, the matrices are arrays of that many pointers.
template <typename T, auto call, typename A, typename B, typename C, typename... Count>
void gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, A a, int64_t lda, B b,
          int64_t ldb, T beta, C c, int64_t ldc, Count... count)
{
    THCublasCheck(call(at::cuda::getCurrentCUDABlasHandle(), operation(transa), operation(transb),
                       narrow(m), narrow(n), narrow(k), &alpha, a, leading(lda, transa, m, k), b,
                       leading(ldb, transb, k, n), &beta, c, leading(ldc, 'n', m, n),
                       narrow(count)...));
}

template <typename T, auto call>
void strided_gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, const T *a,
                  int64_t lda, int64_t step_a, const T *b, int64_t ldb, int64_t step_b, T beta,
                  T *c, int64_t ldc, int64_t step_c, int64_t count)
{
    THCublasCheck(call(at::cuda::getCurrentCUDABlasHandle(), operation(transa), operation(transb),
                       narrow(m), narrow(n), narrow(k), &alpha, a, leading(lda, transa, m, k),
                       step_a, b, leading(ldb, transb, k, n), step_b, &beta, c,
                       leading(ldc, 'n', m, n), step_c, narrow(count)));
}
} // namespace wheelfit::thc

#define THCudaBlas_Sdot(state, ...) ::wheelfit::thc::dot<float, cublasSdot>(__VA_ARGS__)
#define THCudaBlas_Sgemv(state, ...) ::wheelfit::thc::gemv<float, cublasSgemv>(__VA_ARGS__)
#define THCudaBlas_Sger(state, ...) ::wheelfit::thc::ger<float, cublasSger>(__VA_ARGS__)
#define THCudaBlas_Sgemm(state, ...) ::wheelfit::thc::gemm<float, cublasSgemm>(__VA_ARGS__)
#define THCudaBlas_SgemmBatched(state, ...)                                                        \
    ::wheelfit::thc::gemm<float, cublasSgemmBatched>(__VA_ARGS__)
#define THCudaBlas_SgemmStridedBatched(state, ...)                                                 \
    ::wheelfit::thc::strided_gemm<float, cublasSgemmStridedBatched>(__VA_ARGS__)
#define THCudaBlas_Ddot(state, ...) ::wheelfit::thc::dot<double, cublasDdot>(__VA_ARGS__)
#define THCudaBlas_Dgemv(state, ...) ::wheelfit::thc::gemv<double, cublasDgemv>(__VA_ARGS__)
#define THCudaBlas_Dger(state, ...) ::wheelfit::thc::ger<double, cublasDger>(__VA_ARGS__)
#define THCudaBlas_Dgemm(state, ...) ::wheelfit::thc::gemm<double, cublasDgemm>(__VA_ARGS__)
#define THCudaBlas_DgemmBatched(state, ...)                                                        \
    ::wheelfit::thc::gemm<double, cublasDgemmBatched>(__VA_ARGS__)
#define THCudaBlas_DgemmStridedBatched(state, ...)                                                 \
    ::wheelfit::thc::strided_gemm<double, cublasDgemmStridedBatched>(__VA_ARGS__)
