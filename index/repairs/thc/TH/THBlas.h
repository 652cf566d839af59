// TH's BLAS on the CPU, over ATen. A matrix is stored by columns, which are `leading` apart.
#pragma once
#include <ATen/ATen.h>
#include <TH/THGeneral.h>

namespace wheelfit::th
{
inline bool transposes(char operation)
{
    return operation != 'n' && operation != 'N';
}

template <typename T> at::Tensor vector(const T *data, int64_t size, int64_t step)
{
    return at::from_blob(const_cast<T *>(data), {size}, {step}, at::dtype<T>());
}

// The size is that which it has after the operation.
template <typename T>
at::Tensor matrix(char operation, const T *data, int64_t rows, int64_t columns, int64_t leading)
{
    int64_t down = transposes(operation) ? leading : 1,
            across = transposes(operation) ? 1 : leading;
    return at::from_blob(const_cast<T *>(data), {rows, columns}, {down, across}, at::dtype<T>());
}

template <typename T> struct blas {
    static T dot(int64_t n, const T *x, int64_t incx, const T *y, int64_t incy)
    {
        return vector(x, n, incx).dot(vector(y, n, incy)).template item<T>();
    }

    static void gemv(char trans, int64_t m, int64_t n, T alpha, const T *a, int64_t lda, const T *x,
                     int64_t incx, T beta, T *y, int64_t incy)
    {
        int64_t rows = transposes(trans) ? n : m, columns = transposes(trans) ? m : n;
        vector(y, rows, incy)
            .addmv_(matrix(trans, a, rows, columns, lda), vector(x, columns, incx), beta, alpha);
    }

    static void ger(int64_t m, int64_t n, T alpha, const T *x, int64_t incx, const T *y,
                    int64_t incy, T *a, int64_t lda)
    {
        matrix('n', a, m, n, lda).addr_(vector(x, m, incx), vector(y, n, incy), 1, alpha);
    }

    static void gemm(char transa, char transb, int64_t m, int64_t n, int64_t k, T alpha, const T *a,
                     int64_t lda, const T *b, int64_t ldb, T beta, T *c, int64_t ldc)
    {
        matrix('n', c, m, n, ldc)
            .addmm_(matrix(transa, a, m, k, lda), matrix(transb, b, k, n, ldb), beta, alpha);
    }
};
} // namespace wheelfit::th

#define THFloatBlas_dot ::wheelfit::th::blas<float>::dot
#define THFloatBlas_gemv ::wheelfit::th::blas<float>::gemv
#define THFloatBlas_ger ::wheelfit::th::blas<float>::ger
#define THFloatBlas_gemm ::wheelfit::th::blas<float>::gemm
#define THDoubleBlas_dot ::wheelfit::th::blas<double>::dot
#define THDoubleBlas_gemv ::wheelfit::th::blas<double>::gemv
#define THDoubleBlas_ger ::wheelfit::th::blas<double>::ger
#define THDoubleBlas_gemm ::wheelfit::th::blas<double>::gemm
