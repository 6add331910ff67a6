add_library(peakmark_analysis STATIC
  change_points.cpp
  assertions.cpp
  compare.cpp
  judgement.cpp
  rank_test.cpp
  renames.cpp
  site_changes.cpp
  sweeps.cpp
  thresholds.cpp)
target_link_libraries(peakmark_analysis PUBLIC peakmark_suite)
