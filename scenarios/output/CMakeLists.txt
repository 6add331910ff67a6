# For the scenarios that write one file.
add_library(scenario_output STATIC destination.cpp file.cpp)
target_include_directories(scenario_output INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")
target_link_libraries(scenario_output PUBLIC peakmark::scenario)
