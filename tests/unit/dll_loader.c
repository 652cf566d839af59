#include "binary/dll_loader.h"
#include "harness.h"

TEST(a_simple_name_of_msvc_is_shortened_and_any_other_is_left)
{
    CHECK_TEXT(wf_msvc_name(s, "?call@empty@_ops@at@@SA?AVTensor@3@XZ"), "at::_ops::empty::call");
    CHECK_TEXT(wf_msvc_name(s, "??0Error@c10@@QEAA@XZ"), "c10::Error::Error");
    CHECK_TEXT(wf_msvc_name(s, "??1Error@c10@@UEAA@XZ"), "c10::Error::~Error");
    CHECK_TEXT(wf_msvc_name(s, "??$data_ptr@M@TensorBase@at@@QEBAPEAMXZ"),
               "??$data_ptr@M@TensorBase@at@@QEBAPEAMXZ");
    CHECK_TEXT(wf_msvc_name(s, "aoti_torch_empty"), "aoti_torch_empty");
}
