set(probe "${PROJECT_SOURCE_DIR}/profilers/probe")
peakmark_add_test(probe_test
  SOURCES probe_tables_test.cpp "${probe}/base/arena.cpp" "${probe}/base/record_file.cpp"
    unwind_tables_fuzz.cpp "${probe}/stacks/eh_frame.cpp" "${probe}/stacks/unwind_rule.cpp"
    loaded_module_test.cpp "${probe}/linking/loaded_module.cpp"
    instructions_test.cpp "${probe}/patching/instructions.cpp"
  LIBRARIES peakmark_base system::dw)
