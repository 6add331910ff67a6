# The library peakmark::tensor, its back ends, and the scenario that uses it.
add_library(peakmark_tensor SHARED
  library/device.cpp
  library/load_backend.cpp
  library/network.cpp
  library/planner.cpp)
add_library(peakmark::tensor ALIAS peakmark_tensor)
target_include_directories(peakmark_tensor PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(peakmark_tensor PUBLIC cxx_std_20)
target_compile_options(peakmark_tensor PRIVATE $<$<CONFIG:Release>:-g1>)
target_link_libraries(peakmark_tensor PUBLIC $<BUILD_INTERFACE:peakmark_headers>)
set_target_properties(peakmark_tensor PROPERTIES
  EXPORT_NAME tensor
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# The scenario's headers, which the library's tests use too.
add_library(tensor_on_host INTERFACE)
target_include_directories(tensor_on_host INTERFACE scenario)
target_link_libraries(tensor_on_host INTERFACE peakmark::tensor)
add_subdirectory(backends)

peakmark_add_scenario(tensor SOURCES scenario/scenario.cpp LIBRARIES tensor_on_host)
set_target_properties(scenario_tensor PROPERTIES INSTALL_RPATH "$ORIGIN/../../../lib")

install(TARGETS peakmark_tensor EXPORT peakmark_tensor LIBRARY DESTINATION lib COMPONENT tensor)
install(EXPORT peakmark_tensor FILE peakmark_tensorConfig.cmake NAMESPACE peakmark::
  DESTINATION lib/cmake/peakmark_tensor COMPONENT tensor)
install(FILES
  include/peakmark/tensor.hpp
  "${PROJECT_SOURCE_DIR}/bench/sdk/include/peakmark/budget.hpp"
  "${PROJECT_SOURCE_DIR}/bench/sdk/include/peakmark/size.hpp"
  DESTINATION include/peakmark COMPONENT tensor)
