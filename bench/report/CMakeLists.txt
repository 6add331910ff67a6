add_library(peakmark_report STATIC
  charts.cpp
  family.cpp
  flame_tree.cpp
  plan_chart.cpp
  renderer.cpp
  report_json.cpp
  run_json.cpp
  sources.cpp
  trade_offs.cpp)
target_link_libraries(peakmark_report PUBLIC peakmark_model)
