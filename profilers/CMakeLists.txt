# For what runs inside other people's programs: always optimised, never instrumented, and linked by
# the C driver, so that it loads libc alone. Only std::map's tree comes from the archive.
add_library(peakmark_inside INTERFACE)
target_include_directories(peakmark_inside INTERFACE .)
target_compile_options(peakmark_inside INTERFACE
  -O2 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fasynchronous-unwind-tables
  -fvisibility=hidden -fno-sanitize=all -fno-stack-protector -U_GLIBCXX_ASSERTIONS)

function(add_inside_library name)
  set(exports "${PROJECT_SOURCE_DIR}/profilers/probe/exports.map")
  add_library(peakmark_${name} MODULE ${ARGN})
  set_target_properties(peakmark_${name} PROPERTIES
    OUTPUT_NAME peakmark-${name}
    LIBRARY_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}"
    LINKER_LANGUAGE C
    LINK_DEPENDS "${exports}")
  target_link_libraries(peakmark_${name} PRIVATE peakmark_inside -l:libstdc++.a)
  # It stays loaded: a driver may call back after its loader has closed the OpenCL layer.
  target_link_options(peakmark_${name} PRIVATE
    "LINKER:-z,defs,-z,now,-z,nodelete,--as-needed,-Bsymbolic-functions,--exclude-libs,ALL"
    "LINKER:--version-script=${exports}")
endfunction()

add_subdirectory(base)
add_subdirectory(profile)
add_subdirectory(probe)
add_subdirectory(device)
add_subdirectory(spawn)
add_subdirectory(symbols)
add_subdirectory(capture)

# Their files share heavy headers, so one unit compiles in a fraction of the time.
set_target_properties(peakmark_base peakmark_profile peakmark_symbols peakmark_capture
  PROPERTIES UNITY_BUILD ON)
