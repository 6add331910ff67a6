add_library(peakmark_formats STATIC
  bencher.cpp
  calls.cpp
  compression.cpp
  csv.cpp
  csv_row.cpp
  figures.cpp
  folded.cpp
  format_table.cpp
  frame_name.cpp
  gbench.cpp
  github_action.cpp
  heap_replay.cpp
  heaptrack.cpp
  heaptrack_reader.cpp
  heaptrack_stacks.cpp
  line_reader.cpp
  otava.cpp
  perfetto.cpp
  pprof.cpp
  selection.cpp
  speedscope.cpp)
target_include_directories(peakmark_formats SYSTEM PRIVATE "${protozero_INCLUDE_DIR}")
target_link_libraries(peakmark_formats
  PUBLIC peakmark_model
  PRIVATE peakmark_symbols system::z system::zstd)
