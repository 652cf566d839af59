// BLAS as its manual defines it, and operands with gaps between their columns.
#pragma once
#include "expect.h"

#include <ATen/ATen.h>

constexpr int64_t LEADING = 7;

// Small whole numbers, so that every sum is exact.
inline at::Tensor operand(at::ScalarType type)
{
    return at::randint(-9, 9, {LEADING * LEADING}, type);
}

inline at::Tensor product(char ta, char tb, int64_t m, int64_t n, int64_t k, double alpha,
                          at::Tensor a, int64_t lda, at::Tensor b, int64_t ldb, double beta,
                          at::Tensor c, int64_t ldc)
{
    at::Tensor a64 = a.to(at::kDouble), b64 = b.to(at::kDouble), out = c.to(at::kDouble).clone();
    double *x = a64.data_ptr<double>(), *y = b64.data_ptr<double>(), *z = out.data_ptr<double>();
    for (int64_t i = 0; i < m; i++)
        for (int64_t j = 0; j < n; j++) {
            double sum = 0;
            for (int64_t l = 0; l < k; l++)
                sum += x[ta == 'n' ? i + l * lda : l + i * lda] *
                       y[tb == 'n' ? l + j * ldb : j + l * ldb];
            z[i + j * ldc] = alpha * sum + beta * z[i + j * ldc];
        }
    return out.to(c.scalar_type());
}

// A vector whose elements are `step` apart is a matrix of one row with that distance.
template <typename T, typename Gemm, typename Gemv, typename Ger, typename Dot>
void check_blas(at::Device device, Gemm gemm, Gemv gemv, Ger ger, Dot dot)
{
    at::ScalarType type = c10::CppTypeToScalarType<T>::value;
    at::Tensor a = operand(type), b = operand(type), c = operand(type), out;
    at::Tensor there_a = a.to(device), there_b = b.to(device);
    T *x = there_a.data_ptr<T>(), *y = there_b.data_ptr<T>();
    auto fresh = [&] { return (out = c.to(device).clone()).template data_ptr<T>(); };
    const int64_t L = LEADING;
    for (char ta : {'n', 't'}) {
        for (char tb : {'n', 't'})
            for (int64_t m : {1, 3})
                for (int64_t n : {1, 4})
                    for (int64_t k : {1, 5}) {
                        // A single column may come with any distance.
                        int64_t lda = (ta == 'n' ? k : m) == 1 ? 1 : L, ldc = n == 1 ? 1 : L;
                        gemm(ta, tb, m, n, k, 2, x, lda, y, L, 3, fresh(), ldc);
                        EXPECT(out.cpu().equal(product(ta, tb, m, n, k, 2, a, L, b, L, 3, c, L)));
                    }
        int64_t rows = ta == 'n' ? 3 : 5, columns = 8 - rows;
        gemv(ta, 3, 5, 2, x, L, y, 2, 3, fresh(), 1);
        EXPECT(out.cpu().equal(product(ta, 't', rows, 1, columns, 2, a, L, b, 2, 3, c, L)));
    }
    ger(3, 4, 2, x, 2, y, 3, fresh(), L);
    EXPECT(out.cpu().equal(product('t', 'n', 3, 4, 1, 2, a, 2, b, 3, 1, c, L)));
    EXPECT(dot(5, x, 2, y, 3) == product('n', 't', 1, 1, 5, 1, a, 2, b, 3, 0, c, 1)[0].item<T>());
}
