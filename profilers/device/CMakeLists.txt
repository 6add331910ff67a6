set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")

add_inside_library(cuda
  ../probe/linking/loaded_module.cpp
  cuda/arrays.cpp
  cuda/blocks.cpp
  cuda/caches.cpp
  cuda/card_size.cpp
  cuda/contexts.cpp
  cuda/deep_binding.cpp
  cuda/graphs.cpp
  cuda/linear.cpp
  cuda/routes.cpp
  cuda/streams.cpp
  cuda/virtual_memory.cpp)
target_link_libraries(peakmark_cuda PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(peakmark_cuda PROPERTIES UNITY_BUILD ON)
add_dependencies(peakmark_probe peakmark_cuda)

option(PEAKMARK_OPENCL_LAYER "Record OpenCL memory if the OpenCL headers are found" ON)
find_path(OPENCL_LAYER_INCLUDE_DIR CL/cl_layer.h)
if(PEAKMARK_OPENCL_LAYER AND OPENCL_LAYER_INCLUDE_DIR)
  add_inside_library(opencl opencl/layer.cpp)
  add_dependencies(peakmark_probe peakmark_opencl)
  target_include_directories(peakmark_opencl SYSTEM PRIVATE "${OPENCL_LAYER_INCLUDE_DIR}")
else()
  leave_out("the recording of OpenCL memory" "opencl-c-headers and PEAKMARK_OPENCL_LAYER=ON"
    "${PEAKMARK_LIBEXEC_DIR}/libpeakmark-opencl.so")
endif()
