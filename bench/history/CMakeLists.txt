add_library(peakmark_history STATIC
  accept.cpp
  bisect.cpp
  commit_meter.cpp
  git_bisect.cpp
  history.cpp
  history_json.cpp
  history_reader.cpp
  history_writer.cpp
  journal.cpp
  layout.cpp
  references.cpp
  runs.cpp
  series.cpp
  worktree.cpp)
target_link_libraries(peakmark_history PUBLIC peakmark_analysis peakmark_cluster)
