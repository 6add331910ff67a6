set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
# Vectors make two additions of counters slower, not faster.
add_compile_options(-fno-tree-vectorize -fno-plt -include probe/linking/glibc_only.hpp)

add_library(peakmark_launch_hooks OBJECT
  base/filter_program.cpp
  base/filters.cpp
  base/settings.cpp
  hooks/child_environment.cpp
  hooks/launched_program.cpp
  hooks/launching.cpp
  hooks/seccomp.cpp
  linking/loaded_module.cpp)
target_link_libraries(peakmark_launch_hooks PRIVATE peakmark_inside)

add_inside_library(guard $<TARGET_OBJECTS:peakmark_launch_hooks> guard.cpp)

add_inside_library(probe $<TARGET_OBJECTS:peakmark_launch_hooks>
  base/arena.cpp
  base/record_file.cpp
  hooks/bundled.cpp
  hooks/bytecode.cpp
  hooks/c_library.cpp
  hooks/children.cpp
  hooks/devices.cpp
  hooks/heap_events.cpp
  hooks/jemalloc.cpp
  hooks/lifecycle.cpp
  hooks/loops.cpp
  hooks/mappings.cpp
  hooks/mimalloc.cpp
  hooks/naming.cpp
  hooks/operator_new.cpp
  hooks/python.cpp
  hooks/sanitizers.cpp
  hooks/signals.cpp
  hooks/tcmalloc.cpp
  ledger/block_sizes.cpp
  ledger/bundles.cpp
  ledger/failures.cpp
  ledger/heap_ledger.cpp
  ledger/loop_ledger.cpp
  ledger/mapped_ledger.cpp
  ledger/phases.cpp
  ledger/sites.cpp
  ledger/tallies.cpp
  ledger/thread_names.cpp
  ledger/threads.cpp
  linking/find_module.cpp
  linking/linking.cpp
  patching/detours.cpp
  patching/entry_points.cpp
  patching/instructions.cpp
  patching/symbol_file.cpp
  process/process.cpp
  python/functions.cpp
  python/interpreter.cpp
  python/python_stack.cpp
  stacks/eh_frame.cpp
  stacks/modules.cpp
  stacks/readable_stack.cpp
  stacks/rule_cache.cpp
  stacks/stack_cache.cpp
  stacks/stack_tree.cpp
  stacks/unwind_rule.cpp
  stacks/unwinder.cpp)
target_include_directories(peakmark_probe SYSTEM PRIVATE "${dw_INCLUDE_DIR}") # For dwarf.h.
