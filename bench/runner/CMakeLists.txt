add_library(peakmark_runner STATIC
  brief_profile.cpp
  folding.cpp
  gbench_report.cpp
  more_repeats.cpp
  outside_work.cpp
  pass_inputs.cpp
  pipe_feeder.cpp
  run_case.cpp
  run_facts.cpp
  run_pass.cpp
  small_processes.cpp
  steady_loop.cpp)
target_link_libraries(peakmark_runner PUBLIC peakmark_capture peakmark_suite)
set_source_files_properties(run_facts.cpp PROPERTIES
  COMPILE_DEFINITIONS PEAKMARK_VERSION="${PROJECT_VERSION}")
