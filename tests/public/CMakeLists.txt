peakmark_add_test(public_tests
  SOURCES budget_test.cpp nearest_name_test.cpp size_test.cpp
  LIBRARIES peakmark::headers)
