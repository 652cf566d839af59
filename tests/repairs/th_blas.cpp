#include "blas.h"

#include <TH/TH.h>

void th_blas()
{
    check_blas<float>(at::kCPU, THFloatBlas_gemm, THFloatBlas_gemv, THFloatBlas_ger, THFloatBlas_dot);
    check_blas<double>(at::kCPU, THDoubleBlas_gemm, THDoubleBlas_gemv, THDoubleBlas_ger,
                       THDoubleBlas_dot);
    THArgCheck(true, 1, "unseen");
    EXPECT(throws<c10::Error>("invalid argument 2: 5 > 4", [] { THArgCheck(false, 2, "%d > 4", 5); }));
    EXPECT(throws<c10::Error>("no x", [] { THError("no %s", "x"); }));
    EXPECT(throws<c10::Error>("1 > 2", [] { THAssert(1 > 2); }));
}
