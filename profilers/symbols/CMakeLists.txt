add_library(peakmark_symbols STATIC
  allocator_insides.cpp
  allocators.cpp
  debug_files.cpp
  demangle.cpp
  direct_calls.cpp
  dwarf_callers.cpp
  dwarf_frames.cpp
  dwarf_names.cpp
  dwarf_package.cpp
  dwarf_signatures.cpp
  elf_file.cpp
  inflate.cpp
  installed_files.cpp
  line_table.cpp
  missing_names.cpp
  perf_map.cpp
  program_traits.cpp
  runtime_frames.cpp
  symbolizer.cpp
  wrappers.cpp)
target_link_libraries(peakmark_symbols PUBLIC peakmark_profile PRIVATE
  system::dw system::elf system::iberty system::lzma system::z system::zstd)
