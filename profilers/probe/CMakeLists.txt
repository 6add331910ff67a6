# Always optimised, and never instrumented: it runs inside other people's programs.
add_library(peakmark_probe_parts OBJECT
  base/arena.cpp
  base/hash_index.cpp
  base/record_file.cpp
  base/residency.cpp
  base/settings.cpp
  ledger/block_sizes.cpp
  ledger/device_ledger.cpp
  ledger/extents.cpp
  ledger/failures.cpp
  ledger/heap_ledger.cpp
  ledger/lifetimes.cpp
  ledger/mapped_ledger.cpp
  ledger/phases.cpp
  ledger/sites.cpp
  ledger/tallies.cpp
  ledger/threads.cpp
  stacks/eh_frame.cpp
  stacks/modules.cpp
  stacks/readable_stack.cpp
  stacks/rule_cache.cpp
  stacks/shortcuts.cpp
  stacks/unwind_rule.cpp
  stacks/unwinder.cpp)
target_link_libraries(peakmark_probe_parts PUBLIC peakmark_record)

add_library(peakmark_launch_hooks OBJECT
  base/filter_program.cpp
  base/filters.cpp
  hooks/child_environment.cpp
  hooks/launched_program.cpp
  hooks/launching.cpp
  hooks/seccomp.cpp
  linking/loaded_module.cpp)
target_link_libraries(peakmark_launch_hooks PUBLIC peakmark_record)

add_library(peakmark_guard MODULE base/settings.cpp guard.cpp)

add_library(peakmark_probe MODULE
  base/absentees.cpp
  hooks/bytecode.cpp
  hooks/c_library.cpp
  hooks/devices.cpp
  hooks/heap_events.cpp
  hooks/jemalloc.cpp
  hooks/killing.cpp
  hooks/launch_notes.cpp
  hooks/lifetime.cpp
  hooks/mappings.cpp
  hooks/mimalloc.cpp
  hooks/namespaces.cpp
  hooks/operator_new.cpp
  hooks/sanitizers.cpp
  hooks/signals.cpp
  hooks/tcmalloc.cpp
  linking/linking.cpp
  linking/own_imports.cpp
  process/process.cpp)

# Vectors make two additions of counters slower, not faster.
foreach(target peakmark_probe_parts peakmark_launch_hooks peakmark_guard peakmark_probe)
  target_compile_options(${target} PRIVATE
    -O2 -fno-tree-vectorize -fno-exceptions -fno-rtti -fno-threadsafe-statics
    -fasynchronous-unwind-tables -fno-plt
    -fvisibility=hidden -fno-sanitize=all -fno-stack-protector -U_GLIBCXX_ASSERTIONS
    -include probe/linking/glibc_only.hpp)
endforeach()

# The C driver links them, so that they load libc alone. Only std::map's tree comes from the archive.
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
target_link_libraries(peakmark_probe PRIVATE peakmark_probe_parts -l:libstdc++.a)
foreach(name guard probe)
  set_target_properties(peakmark_${name} PROPERTIES
    OUTPUT_NAME peakmark-${name}
    LIBRARY_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}"
    LINKER_LANGUAGE C
    LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_libraries(peakmark_${name} PRIVATE peakmark_launch_hooks)
  target_link_options(peakmark_${name} PRIVATE
    "LINKER:-z,defs,-z,now,--as-needed,-Bsymbolic-functions,--exclude-libs,ALL"
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
endforeach()
