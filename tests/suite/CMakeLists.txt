peakmark_add_test(suite_test SOURCES suite_test.cpp LIBRARIES peakmark_suite)
