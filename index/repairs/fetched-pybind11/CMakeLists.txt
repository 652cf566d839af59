# pybind11's targets and pybind11_add_module, over the copy of its headers that torch carries.
set(PYTHON_EXECUTABLE "$ENV{_WHEELFIT_PYTHON}" CACHE FILEPATH "")
execute_process(
  COMMAND "${PYTHON_EXECUTABLE}" -c
          "from sysconfig import *; print(get_path('include'), get_config_var('EXT_SUFFIX'), sep=';', end='')"
  OUTPUT_VARIABLE answer COMMAND_ERROR_IS_FATAL ANY)
list(GET answer 0 headers)
list(GET answer 1 suffix)
set(PYTHON_INCLUDE_DIRS "${headers}" CACHE INTERNAL "")
set(PYTHON_MODULE_EXTENSION "${suffix}" CACHE INTERNAL "")

add_library(pybind11 INTERFACE)
target_include_directories(pybind11 SYSTEM INTERFACE "$ENV{_WHEELFIT_TORCH}/include" "${headers}")
foreach(name pybind11 module headers)
  add_library(pybind11::${name} ALIAS pybind11)
endforeach()

function(pybind11_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 given
    "MODULE;SHARED;EXCLUDE_FROM_ALL;NO_EXTRAS;SYSTEM;THIN_LTO;OPT_SIZE" "" "")
  if(given_SHARED)
    add_library(${name} SHARED ${given_UNPARSED_ARGUMENTS})
  else()
    add_library(${name} MODULE ${given_UNPARSED_ARGUMENTS})
  endif()
  target_link_libraries(${name} PRIVATE pybind11)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "${PYTHON_MODULE_EXTENSION}"
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
    EXCLUDE_FROM_ALL ${given_EXCLUDE_FROM_ALL})
endfunction()
