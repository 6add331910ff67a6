cmake_minimum_required(VERSION 3.22)
project(peakmark VERSION 0.2.0 DESCRIPTION "Memory benchmarks and profiles for Linux" LANGUAGES C CXX)

option(PEAKMARK_BUILD_TESTS "Build the C++ tests" OFF)
option(PEAKMARK_SANITIZE "Build all but the probe with AddressSanitizer and UBSan" OFF)
option(PEAKMARK_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(profilers)
add_subdirectory(bench)
add_subdirectory(scenarios)
add_subdirectory(reports)

include(cmake/Install.cmake)
include(cmake/PythonPackage.cmake)
include(cmake/CMakePackage.cmake)
include(cmake/DebianPackage.cmake)

if(PEAKMARK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PEAKMARK_SANITIZE)
  include(cmake/Sanitizers.cmake)
endif()
