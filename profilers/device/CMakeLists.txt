# Like the probe, these run inside other people's programs, and load libc alone.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
add_custom_target(peakmark_device_hooks)

function(add_device_hook name)
  set(target peakmark_${name})
  add_library(${target} MODULE ${ARGN})
  target_compile_options(${target} PRIVATE
    -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables
    -fvisibility=hidden -fno-sanitize=all -fno-stack-protector -U_GLIBCXX_ASSERTIONS)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME peakmark-${name}
    LIBRARY_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}"
    LINKER_LANGUAGE C)
  target_link_libraries(${target} PRIVATE peakmark_record -l:libstdc++.a)
  # A driver may call back after its loader has closed the layer.
  target_link_options(${target} PRIVATE
    "LINKER:-z,defs,-z,now,-z,nodelete,--as-needed,-Bsymbolic-functions,--exclude-libs,ALL"
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/../probe/exports.map")
  add_dependencies(peakmark_device_hooks ${target})
endfunction()

add_device_hook(cuda
  ../probe/linking/loaded_module.cpp
  cuda/arrays.cpp
  cuda/blocks.cpp
  cuda/contexts.cpp
  cuda/deep_binding.cpp
  cuda/graphs.cpp
  cuda/linear.cpp
  cuda/routes.cpp
  cuda/streams.cpp
  cuda/turn.cpp
  cuda/virtual_memory.cpp)

option(PEAKMARK_OPENCL_LAYER "Record OpenCL memory if the OpenCL headers are found" ON)
find_path(OPENCL_LAYER_INCLUDE_DIR CL/cl_layer.h)
if(PEAKMARK_OPENCL_LAYER AND OPENCL_LAYER_INCLUDE_DIR)
  add_device_hook(opencl opencl/layer.cpp)
  target_include_directories(peakmark_opencl SYSTEM PRIVATE "${OPENCL_LAYER_INCLUDE_DIR}")
else()
  leave_out("the recording of OpenCL memory" "opencl-c-headers and PEAKMARK_OPENCL_LAYER=ON"
    "${PEAKMARK_LIBEXEC_DIR}/libpeakmark-opencl.so")
endif()
