# Each back end is a module that library/load_backend.cpp finds beside the library.

# It is left out unless its option is on, and all its INCLUDES and LIBRARIES were found.
function(add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS" "SOURCES;INCLUDES;LIBRARIES")
  set(folder "${PROJECT_BINARY_DIR}/lib/peakmark/tensor")
  string(TOUPPER PEAKMARK_TENSOR_${name} option)
  if(NOT ${option} OR "${arg_INCLUDES};${arg_LIBRARIES}" MATCHES "NOTFOUND")
    leave_out("the tensor back end '${name}'" "${arg_NEEDS} and ${option}=ON" "${folder}/${name}.so")
    return()
  endif()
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
    LIBRARY_OUTPUT_DIRECTORY "${folder}")
  add_dependencies(tensor_on_host ${target})
  install(TARGETS ${target} LIBRARY DESTINATION lib/peakmark/tensor COMPONENT tensor)
endfunction()

foreach(name CPU OPENCL CUDA)
  option(PEAKMARK_TENSOR_${name} "Build this tensor back end if its libraries are found" ON)
endforeach()

find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
find_library(LAPACKE_LIBRARY lapacke)
find_library(OPENBLAS_LIBRARY openblas)
add_backend(cpu NEEDS "liblapacke-dev, libopenblas-dev" SOURCES cpu/backend.cpp
  INCLUDES ${LAPACKE_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR}
  LIBRARIES ${LAPACKE_LIBRARY} ${OPENBLAS_LIBRARY})

# Not FindOpenCL, which may take the CUDA toolkit's loader, and that one runs no layers.
find_path(OPENCL_HEADERS_DIR CL/opencl.hpp)
find_library(OPENCL_LOADER_LIBRARY OpenCL)
find_path(CLBLAST_INCLUDE_DIR clblast.h)
find_library(CLBLAST_LIBRARY clblast)
file(READ opencl/kernels.cl kernel_source)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS opencl/kernels.cl)
file(CONFIGURE OUTPUT generated/kernel_source.hpp @ONLY
  CONTENT [[inline constexpr const char* kKernelSource = R"opencl(@kernel_source@)opencl";]])
add_backend(opencl NEEDS "libclblast-dev, ocl-icd-opencl-dev" SOURCES opencl/backend.cpp
  INCLUDES ${OPENCL_HEADERS_DIR} ${CLBLAST_INCLUDE_DIR} "${CMAKE_CURRENT_BINARY_DIR}/generated"
  LIBRARIES ${CLBLAST_LIBRARY} ${OPENCL_LOADER_LIBRARY})

if(PEAKMARK_TENSOR_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
set(cuda_libraries NOTFOUND)
set(cuda_needs "the CUDA toolkit, 12 or later,")
set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}" -std=c++17 -O2 -Wno-deprecated-gpu-targets)
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas AND TARGET CUDA::cusolver)
  # A toolkit refuses a host compiler or a glibc that is newer than it knows.
  set(trial "${nvcc};${CUDAToolkit_VERSION};${CMAKE_CXX_COMPILER_VERSION}")
  if(NOT PEAKMARK_WORKING_NVCC STREQUAL trial)
    execute_process(COMMAND ${nvcc} -x cu -c /dev/null -o "${CMAKE_CURRENT_BINARY_DIR}/empty.o"
      RESULT_VARIABLE nvcc_failure OUTPUT_QUIET ERROR_VARIABLE complaint)
  endif()
endif()
if(nvcc_failure)
  string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" complaint "${complaint}")
  set(cuda_needs "an nvcc that can compile here (${CUDAToolkit_NVCC_EXECUTABLE} cannot: ${complaint})")
elseif(trial)
  set(PEAKMARK_WORKING_NVCC "${trial}" CACHE INTERNAL "")
  set(cuda_libraries CUDA::cusolver CUDA::cublas CUDA::cudart)
  # One small kernel does not repay enabling the CUDA language in every configure.
  add_custom_command(OUTPUT gather_kernel.o
    COMMAND ${nvcc} -arch=all-major -Xcompiler=-fPIC -I "${CMAKE_CURRENT_SOURCE_DIR}/.."
      -c "${CMAKE_CURRENT_SOURCE_DIR}/cuda/gather_kernel.cu" -o gather_kernel.o
    DEPENDS cuda/gather_kernel.cu cuda/gather_kernel.hpp ../library/gather.hpp
    VERBATIM)
endif()
add_backend(cuda NEEDS "${cuda_needs}" LIBRARIES ${cuda_libraries}
  SOURCES cuda/backend.cpp "${CMAKE_CURRENT_BINARY_DIR}/gather_kernel.o")
