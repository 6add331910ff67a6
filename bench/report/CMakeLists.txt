add_library(peakmark_report STATIC
  charts.cpp plan_chart.cpp
  renderer.cpp
  report_json.cpp)
target_link_libraries(peakmark_report PUBLIC peakmark_model)
