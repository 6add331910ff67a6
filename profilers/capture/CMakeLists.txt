add_library(peakmark_capture STATIC
  allocators.cpp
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
  installation.cpp
  interrupts.cpp
  launch/cuda_driver.cpp
  launch/environment.cpp
  launch/held_signals.cpp
  launch/inherited_filters.cpp
  launch/launcher.cpp
  launch/terminal_state.cpp
  profile.cpp
  program_search.cpp
  records/absentees.cpp
  records/call_tree.cpp
  records/image.cpp
  records/record_folder.cpp
  scratch_directory.cpp
  watch/memory_areas.cpp
  watch/proc_files.cpp
  watch/process_tree.cpp
  watch/rss_breakdown.cpp
  watch/sampler.cpp
  watch/timeline.cpp)
target_include_directories(peakmark_capture PUBLIC ..)
target_link_libraries(peakmark_capture PRIVATE peakmark_record peakmark_symbols fmt::fmt)
add_dependencies(peakmark_capture
  peakmark_launcher peakmark_probe peakmark_guard peakmark_device_hooks)
