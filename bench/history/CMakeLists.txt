add_library(peakmark_history STATIC
  accept.cpp
  baselines.cpp
  bisect.cpp
  git.cpp
  history.cpp
  history_files.cpp
  hosts.cpp
  journal.cpp
  layout.cpp
  level.cpp
  night_order.cpp
  overlay.cpp
  readings.cpp
  series.cpp
  stored_cases.cpp
  stored_night.cpp
  verdict.cpp
  worktree.cpp)
target_link_libraries(peakmark_history PUBLIC peakmark_analysis peakmark_cluster)
