peakmark_add_test(model_test
  SOURCES files_test.cpp results_file_test.cpp secrets_test.cpp summary_test.cpp
  LIBRARIES peakmark_model)
target_compile_definitions(model_test PRIVATE
  SAMPLE_RESULTS="${CMAKE_CURRENT_SOURCE_DIR}/results-v1.json")
