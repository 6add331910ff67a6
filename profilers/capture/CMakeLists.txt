add_library(peakmark_capture STATIC
  assemble/blind_spots.cpp
  assemble/device_figures.cpp
  assemble/kernel_figures.cpp
  assemble/killed_children.cpp
  assemble/lives.cpp
  assemble/peak_rss.cpp
  assemble/phases.cpp
  assemble/probe_figures.cpp
  assemble/sites.cpp
  capture.cpp
  launch/cuda_driver.cpp
  launch/environment.cpp
  launch/held_signals.cpp
  launch/inherited_filters.cpp
  launch/launcher.cpp
  launch/terminal_state.cpp
  records/absentees.cpp
  records/call_tree.cpp
  records/image.cpp
  records/record_folder.cpp
  watch/memory_areas.cpp
  watch/process_tree.cpp
  watch/rss_breakdown.cpp
  watch/sampler.cpp
  watch/timeline.cpp)
target_link_libraries(peakmark_capture PUBLIC peakmark_symbols PRIVATE peakmark_record)
add_dependencies(peakmark_capture
  peakmark_launcher peakmark_probe peakmark_guard peakmark_device_hooks)
