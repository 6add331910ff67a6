# Each back end is a module that library/load_backend.cpp finds beside the library.

function(add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;INCLUDES;LIBRARIES")
  set(target peakmark_tensor_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_include_directories(${target} PRIVATE .. ../include)
  target_include_directories(${target} SYSTEM PRIVATE ${arg_INCLUDES})
  target_link_libraries(${target} PRIVATE peakmark_headers ${arg_LIBRARIES})
  target_link_options(${target} PRIVATE LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${name}
    INSTALL_RPATH_USE_LINK_PATH ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/peakmark/tensor")
  add_dependencies(peakmark_tensor_all ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib/peakmark/tensor COMPONENT tensor)
endfunction()

function(leave_out_backend name needs)
  leave_out("the tensor back end '${name}'" "${needs}"
    "${PROJECT_BINARY_DIR}/lib/peakmark/tensor/${name}.so")
endfunction()

foreach(name CPU OPENCL CUDA)
  option(PEAKMARK_TENSOR_${name} "Build this tensor back end if its libraries are found" ON)
endforeach()

find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
find_library(LAPACKE_LIBRARY lapacke)
find_library(OPENBLAS_LIBRARY openblas)
if(PEAKMARK_TENSOR_CPU AND LAPACKE_INCLUDE_DIR AND CBLAS_INCLUDE_DIR AND LAPACKE_LIBRARY
   AND OPENBLAS_LIBRARY)
  add_backend(cpu SOURCES cpu/backend.cpp
    INCLUDES ${LAPACKE_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR}
    LIBRARIES ${LAPACKE_LIBRARY} ${OPENBLAS_LIBRARY})
else()
  leave_out_backend(cpu "liblapacke-dev, libopenblas-dev and PEAKMARK_TENSOR_CPU=ON")
endif()

# Not FindOpenCL, which may take the CUDA toolkit's loader, and that one runs no layers.
find_path(OPENCL_HEADERS_DIR CL/cl.h)
find_library(OPENCL_LOADER_LIBRARY OpenCL)
find_path(CLBLAST_INCLUDE_DIR clblast.h)
find_library(CLBLAST_LIBRARY clblast)
if(PEAKMARK_TENSOR_OPENCL AND OPENCL_HEADERS_DIR AND OPENCL_LOADER_LIBRARY AND CLBLAST_INCLUDE_DIR
   AND CLBLAST_LIBRARY)
  file(READ opencl/kernels.cl kernel_source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS opencl/kernels.cl)
  configure_file(opencl/kernel_source.hpp.in generated/kernel_source.hpp @ONLY)
  add_backend(opencl SOURCES opencl/backend.cpp opencl/queue.cpp
    INCLUDES ${OPENCL_HEADERS_DIR} ${CLBLAST_INCLUDE_DIR} "${CMAKE_CURRENT_BINARY_DIR}/generated"
    LIBRARIES ${CLBLAST_LIBRARY} ${OPENCL_LOADER_LIBRARY})
  target_compile_definitions(peakmark_tensor_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
else()
  leave_out_backend(opencl "libclblast-dev, ocl-icd-opencl-dev and PEAKMARK_TENSOR_OPENCL=ON")
endif()

if(PEAKMARK_TENSOR_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(PEAKMARK_TENSOR_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE
   AND TARGET CUDA::cublas AND TARGET CUDA::cusolver)
  # One small kernel does not repay enabling the CUDA language in every configure.
  add_custom_command(OUTPUT gather_kernel.o
    COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O2 -arch=all-major
      -Wno-deprecated-gpu-targets -Xcompiler=-fPIC -I "${CMAKE_CURRENT_SOURCE_DIR}/.."
      -c "${CMAKE_CURRENT_SOURCE_DIR}/cuda/gather_kernel.cu" -o gather_kernel.o
    DEPENDS cuda/gather_kernel.cu cuda/gather_kernel.hpp ../library/gather.hpp
    VERBATIM)
  add_backend(cuda SOURCES cuda/backend.cpp "${CMAKE_CURRENT_BINARY_DIR}/gather_kernel.o"
    LIBRARIES CUDA::cusolver CUDA::cublas CUDA::cudart)
else()
  leave_out_backend(cuda "the CUDA toolkit, 12 or later, and PEAKMARK_TENSOR_CUDA=ON")
endif()
