# FetchContent takes this folder for pybind11's, and downloads nothing.
set(FETCHCONTENT_SOURCE_DIR_PYBIND11 "${CMAKE_CURRENT_LIST_DIR}" CACHE PATH "")
