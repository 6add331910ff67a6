# Compiler settings, and a build tree that has the layout of an install prefix.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A target with UNITY_BUILD is one unit, which reads the heavy headers once. So its names must be
# unique, in anonymous namespaces too.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(PEAKMARK_WERROR)
  add_compile_options(-Werror)
endif()

# Looked for only once: taking it up later would change every command, and rebuild everything.
if(NOT DEFINED CACHE{CCACHE_PROGRAM})
  find_program(CCACHE_PROGRAM ccache)
endif()
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
endif()

# The peakmark binary finds its other parts relative to itself: see base/installation.hpp.
set(PEAKMARK_BIN_DIR "${PROJECT_BINARY_DIR}/bin")
set(PEAKMARK_LIBEXEC_DIR "${PROJECT_BINARY_DIR}/libexec/peakmark")
set(PEAKMARK_SHARE_DIR "${PROJECT_BINARY_DIR}/share/peakmark")
