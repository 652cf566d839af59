#include <pybind11/pybind11.h>

void torch_names(), th_blas(), own_lerp(), cub_names_on_host(), nvtx();
void thc(), cub_names(), device_properties(), template_stubs();

PYBIND11_MODULE(_C, module)
{
    module.def("on_cpu", [] { torch_names(), th_blas(), own_lerp(), cub_names_on_host(), nvtx(); });
    module.def("on_gpu", [] { thc(), cub_names(), device_properties(), template_stubs(); });
}
