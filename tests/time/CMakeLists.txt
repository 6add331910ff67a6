peakmark_add_test(time_test
  SOURCES growth_test.cpp moment_log_test.cpp
  LIBRARIES peakmark_capture peakmark_model)
