# What find_package(peakmark) gives.
add_library(peakmark_headers INTERFACE)
add_library(peakmark::headers ALIAS peakmark_headers)
target_include_directories(peakmark_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(peakmark_headers INTERFACE cxx_std_20)
target_link_libraries(peakmark_headers INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

# The library behind <peakmark/scenario.hpp>, with a scenario's main function.
add_library(peakmark_scenario STATIC
  description.cpp driver.cpp fixtures.cpp main.cpp outcome.cpp page_cache.cpp parameters.cpp
  temporary_folder.cpp)
add_library(peakmark::scenario ALIAS peakmark_scenario)
set_target_properties(peakmark_scenario PROPERTIES UNITY_BUILD ON)
target_link_libraries(peakmark_scenario
  PUBLIC peakmark_headers benchmark::benchmark
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:peakmark_python>)
