peakmark_add_test(probe_tables_test
  SOURCES probe_tables_test.cpp
  LIBRARIES peakmark_probe_parts)
