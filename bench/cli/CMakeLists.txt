add_executable(peakmark
  baseline.cpp
  bisect_command.cpp
  command_line.cpp
  compare_command.cpp
  comparison_files.cpp
  comparison_json.cpp
  comparison_junit.cpp
  comparison_markdown.cpp
  comparison_table.cpp
  comparison_wording.cpp
  completion.cpp
  doctor_command.cpp
  export_command.cpp
  history_command.cpp
  history_table.cpp
  history_wording.cpp
  import_command.cpp
  list_command.cpp
  main.cpp
  merge_command.cpp
  nightly_command.cpp
  nightly_summary.cpp
  output_file.cpp
  plan_command.cpp
  predict_command.cpp
  predict_runs.cpp
  predict_summary.cpp
  predict_wording.cpp
  profile_command.cpp
  profile_summary.cpp
  profile_wording.cpp
  progress.cpp
  report_command.cpp
  results_output.cpp
  results_table.cpp
  run_command.cpp
  run_plan.cpp
  show_command.cpp
  site_table.cpp
  slurm_task_command.cpp
  subcommands.cpp
  table.cpp
  terminal.cpp
  wording.cpp)
add_subdirectory(pages)
target_link_libraries(peakmark PRIVATE peakmark_analysis peakmark_formats peakmark_history peakmark_cluster peakmark_predict peakmark_report CLI11::CLI11)
target_link_libraries(peakmark PRIVATE peakmark_doctor)
target_compile_definitions(peakmark PRIVATE PEAKMARK_VERSION="${PROJECT_VERSION}")
set_target_properties(peakmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PEAKMARK_BIN_DIR}")
# Parsing a few flags is never slow, and optimising CLI11 doubles its time to compile.
set_source_files_properties(command_line.cpp subcommands.cpp PROPERTIES COMPILE_OPTIONS -O0)
