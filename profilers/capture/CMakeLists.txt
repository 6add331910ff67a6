add_library(peakmark_capture STATIC
  assemble/blind_spots.cpp
  assemble/devices.cpp
  assemble/holders.cpp
  assemble/kernel_metrics.cpp
  assemble/killed_children.cpp
  assemble/oom_victim.cpp
  assemble/peak_rss.cpp
  assemble/phases.cpp
  assemble/probe_metrics.cpp
  assemble/sites.cpp
  assemble/traces.cpp
  capture.cpp
  launch/environment.cpp
  launch/held_signals.cpp
  launch/inherited_filters.cpp
  launch/launcher.cpp
  launch/terminal_state.cpp
  records/call_tree.cpp
  records/image.cpp
  records/live_blocks.cpp
  records/record_folder.cpp
  records/recorded.cpp
  recover.cpp
  watch/checkpoint.cpp
  watch/footprint.cpp
  watch/memory_areas.cpp
  watch/oom_watch.cpp
  watch/process_pages.cpp
  watch/process_tree.cpp
  watch/sampler.cpp
  watch/shared_memory.cpp
  watch/shares.cpp
  watch/snapshot.cpp
  watch/timeline.cpp
  watch/tmpfs.cpp)
target_link_libraries(peakmark_capture PUBLIC peakmark_symbols)
add_dependencies(peakmark_capture peakmark_launcher peakmark_probe peakmark_guard)
