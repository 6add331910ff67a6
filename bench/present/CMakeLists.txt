add_library(peakmark_present STATIC
  documents/comparison_json.cpp
  documents/comparison_junit.cpp
  documents/comparison_markdown.cpp
  documents/history_json.cpp
  page/charts.cpp
  page/checks_json.cpp
  page/comparison_article.cpp
  page/family.cpp
  page/flame_json.cpp
  page/flame_tree.cpp
  page/history_article.cpp
  page/plan_chart.cpp
  page/prediction_article.cpp
  page/profile_json.cpp
  page/renderer.cpp
  page/report_json.cpp
  page/run_article.cpp
  page/run_json.cpp
  page/sources.cpp
  page/trade_offs.cpp
  terminal/bisect_summary.cpp
  terminal/catalogue.cpp
  terminal/comparison_table.cpp
  terminal/doctor_summary.cpp
  terminal/export_summary.cpp
  terminal/history_table.cpp
  terminal/nightly_summary.cpp
  terminal/plan_table.cpp
  terminal/predict_summary.cpp
  terminal/profile_summary.cpp
  terminal/progress.cpp
  terminal/results_table.cpp
  terminal/saved_run.cpp
  terminal/site_table.cpp
  terminal/table.cpp
  terminal/terminal.cpp
  wording/comparison_wording.cpp
  wording/history_wording.cpp
  wording/predict_runs_wording.cpp
  wording/predict_wording.cpp
  wording/profile_wording.cpp
  wording/site_wording.cpp
  wording/text.cpp
  wording/wording.cpp)
# A unit for each folder, so that an edit does not compile them all.
set_target_properties(peakmark_present PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder documents page terminal wording)
  file(GLOB sources ${folder}/*.cpp)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_link_libraries(peakmark_present PUBLIC peakmark_doctor peakmark_formats peakmark_history peakmark_predict)
