# Runs seeded shapes for test_tensor_plans.py.
add_executable(tensor_shapes shapes.cpp)
target_link_libraries(tensor_shapes PRIVATE tensor_on_host)
if(TARGET peakmark_tensor_opencl)
  target_compile_definitions(tensor_shapes PRIVATE HAS_CLBLAST CL_TARGET_OPENCL_VERSION=120)
  target_include_directories(tensor_shapes SYSTEM PRIVATE ${OPENCL_HEADERS_DIR} ${CLBLAST_INCLUDE_DIR})
  target_link_libraries(tensor_shapes PRIVATE ${CLBLAST_LIBRARY} ${OPENCL_LOADER_LIBRARY})
endif()

if(NOT TARGET peakmark_tensor_cpu)
  message(STATUS "tensor_test is left out: it compares every back end with LAPACK")
  return()
endif()
peakmark_add_test(tensor_test SOURCES tensor_test.cpp
  LIBRARIES tensor_on_host ${LAPACKE_LIBRARY} ${OPENBLAS_LIBRARY})
target_include_directories(tensor_test SYSTEM PRIVATE ${LAPACKE_INCLUDE_DIR})
target_compile_definitions(tensor_test PRIVATE KERNEL_CACHE="${PROJECT_BINARY_DIR}/pocl-cache")
