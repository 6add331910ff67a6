cmake_minimum_required(VERSION 3.20)
project(peakmark_example CXX)

find_package(peakmark 0.2 REQUIRED COMPONENTS budget scenario)

# A scenario: parameters and a benchmark function. The library has main.
add_executable(sort sort.cpp)
target_link_libraries(sort PRIVATE peakmark::scenario)

# An ordinary program that bounds its own memory.
add_executable(workers workers.cpp)
target_link_libraries(workers PRIVATE peakmark::budget)

enable_testing()
peakmark_add_suite(memory memory.toml.in)
peakmark_add_suite(sort_in_place sort ARGS -p size=4MiB --assert "heap <= size + 1MiB")
