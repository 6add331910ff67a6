add_executable(peakmark
  baseline.cpp
  bisect_command.cpp
  block_answer.cpp
  check_gpu_command.cpp
  command_line.cpp
  compare_command.cpp
  comparison_files.cpp
  completion.cpp
  doctor_command.cpp
  export_command.cpp
  flags.cpp
  help.cpp
  history_command.cpp
  host_command.cpp
  import_command.cpp
  list_command.cpp
  live_view.cpp
  main.cpp
  merge_command.cpp
  nightly_command.cpp
  output_file.cpp
  plan_command.cpp
  predict_command.cpp
  profile_command.cpp
  recover_command.cpp
  report_command.cpp
  results_output.cpp
  run_command.cpp
  run_plan.cpp
  running_profile.cpp
  show_command.cpp
  slurm_task_command.cpp)
target_link_libraries(peakmark PRIVATE peakmark_doctor peakmark_predict_runs peakmark_present CLI11::CLI11)
target_compile_definitions(peakmark PRIVATE PEAKMARK_VERSION="${PROJECT_VERSION}")
set_target_properties(peakmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PEAKMARK_BIN_DIR}")
