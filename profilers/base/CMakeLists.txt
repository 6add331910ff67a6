add_library(peakmark_base STATIC
  cgroups.cpp
  installation.cpp
  interrupts.cpp
  proc_files.cpp
  program_search.cpp
  scratch_directory.cpp)
target_include_directories(peakmark_base PUBLIC ..)
target_link_libraries(peakmark_base PUBLIC fmt::fmt)
