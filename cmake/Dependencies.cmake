# Finds every required library, and names all the missing ones in one error.

set(missing_packages "")

macro(require_package name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

# For libraries that ship no CMake package on every supported system. Defines system::<name>.
macro(require_library name header debian_package)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(system::${name} UNKNOWN IMPORTED)
    set_target_properties(system::${name} PROPERTIES
      IMPORTED_LOCATION "${${name}_LIBRARY}"
      INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
  else()
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

macro(require_headers name header debian_package)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT ${name}_INCLUDE_DIR)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
require_package(benchmark libbenchmark-dev)
require_package(CLI11 libcli11-dev)
require_package(fmt libfmt-dev)
require_package(nlohmann_json nlohmann-json3-dev)
require_package(tomlplusplus libtomlplusplus-dev)
require_library(dw elfutils/libdw.h libdw-dev)
require_library(elf gelf.h libelf-dev)
require_library(iberty libiberty/demangle.h libiberty-dev)
require_library(lzma lzma.h liblzma-dev)
require_library(z zlib.h zlib1g-dev)
require_library(zstd zstd.h libzstd-dev)
require_headers(protozero protozero/pbf_writer.hpp libprotozero-dev)
require_headers(utf8cpp utf8cpp/utf8.h libutfcpp-dev)
# A page carries its charting library. The paths are absolute, whatever sysroot the compiler has.
find_file(PEAKMARK_D3_SCRIPT d3.min.js PATHS /usr/share/nodejs/d3/dist
  DOC "d3.min.js of D3 5" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
find_file(PEAKMARK_D3_LICENCE copyright PATHS /usr/share/doc/node-d3
  DOC "D3's licence" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(NOT PEAKMARK_D3_SCRIPT OR NOT PEAKMARK_D3_LICENCE)
  list(APPEND missing_packages node-d3)
endif()
if(PEAKMARK_BUILD_TESTS)
  require_package(GTest libgtest-dev)
endif()

if(missing_packages)
  list(JOIN missing_packages " " package_line)
  message(FATAL_ERROR "Some libraries are missing. Run scripts/setup, or install them with:\n"
                      "  sudo apt-get install ${package_line}\n")
endif()
