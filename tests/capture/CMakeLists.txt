peakmark_add_test(capture_test
  SOURCES capture_test.cpp
  LIBRARIES peakmark_capture)
target_compile_definitions(capture_test PRIVATE _GLIBCXX_ASSERTIONS)
