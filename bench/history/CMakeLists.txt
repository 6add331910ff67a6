add_library(peakmark_history STATIC
  accept.cpp
  baselines.cpp
  bisect.cpp
  commit_meter.cpp
  git_bisect.cpp
  history.cpp
  history_json.cpp
  history_reader.cpp
  history_writer.cpp
  hosts.cpp
  journal.cpp
  layout.cpp
  level.cpp
  lineage.cpp
  night_order.cpp
  overlay.cpp
  readings.cpp
  references.cpp
  runs.cpp
  series.cpp
  tonight.cpp
  verdict.cpp
  worktree.cpp)
target_link_libraries(peakmark_history PUBLIC peakmark_analysis peakmark_cluster)
