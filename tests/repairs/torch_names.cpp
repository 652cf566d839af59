#include "expect.h"

#include <ATen/ATen.h>
#include <ATen/NamedTensorUtils.h>
#include <c10/util/Array.h>
#include <c10/util/complex.h>
#include <torch/version.h>
// Until then, complex.h has included it, and it could not be included twice.
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 216
#include <c10/util/complex_math.h>
#endif

static size_t element_size(const at::Tensor &tensor)
{
    return AT_DISPATCH_ALL_TYPES(tensor.type(), "size", [] { return sizeof(scalar_t); });
}

void torch_names()
{
    AT_CHECK(true, "unseen");
    EXPECT(throws<c10::Error>("got 3", [] { AT_CHECK(1 > 2, "got ", 3); }));
    EXPECT(throws<c10::IndexError>("at 7", [] { AT_INDEX_ERROR("at ", 7); }));

    EXPECT(element_size(at::ones(1, at::kShort)) == 2 && element_size(at::ones(1, at::kDouble)) == 8);
    EXPECT(throws<c10::Error>("Bool", [] { element_size(at::ones(1, at::kBool)); }));

    at::Tensor tensor = at::ones(2), undefined;
    EXPECT(tensor.is_variable() && (&undefined)->is_variable());
    {
        at::AutoDispatchBelowADInplaceOrView below;
        EXPECT(!tensor.is_variable());
    }

    EXPECT(at::maybe_wrap_dim(-1, 3) == 2 && at::dim_list_to_bitset({0, -1}, 3) == 5);
    EXPECT(c10::array_of<int>(4, 5) == std::array<int, 2>{4, 5});
    EXPECT(c10::string_view("mean").substr(1) == "ean");
    EXPECT(std::sqrt(c10::complex<double>(-4, 0)) == c10::complex<double>(0, 2));

    EXPECT(THCCeilDiv(512L, 512L) == 1 && THCCeilDiv(513L, 512L) == 2 && THCRoundUp(5, 4) == 8);
}
