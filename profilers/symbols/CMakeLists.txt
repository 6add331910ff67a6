add_library(peakmark_symbols STATIC
  allocators.cpp
  debug_files.cpp
  demangle.cpp
  dwarf_frames.cpp
  dwarf_names.cpp
  elf_file.cpp
  line_table.cpp
  program_traits.cpp
  runtime_frames.cpp
  symbolizer.cpp)
target_link_libraries(peakmark_symbols PUBLIC peakmark_profile PRIVATE
  system::dw system::elf system::iberty system::z)
