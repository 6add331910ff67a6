# The fitting, and the file that holds its answer.
add_library(peakmark_predict STATIC
  assumptions.cpp
  decision.cpp
  estimator.cpp
  explanation.cpp
  laws/curve.cpp
  laws/curve_search.cpp
  laws/find_law.cpp
  laws/law.cpp
  laws/steps.cpp
  laws/term.cpp
  laws/trend.cpp
  predict.cpp
  prediction_file.cpp
  resident/growing_lines.cpp
  resident/lawful_sites.cpp
  resident/resident_model.cpp
  series.cpp
  sites/moments.cpp
  sites/peak_model.cpp
  sites/site_laws.cpp
  sites/site_names.cpp
  sites/usage.cpp
  targets.cpp)
target_link_libraries(peakmark_predict PUBLIC peakmark_suite)

add_library(peakmark_predict_runs STATIC
  runs/bounded_runs.cpp
  runs/input_rows.cpp
  runs/prediction_runs.cpp
  runs/sizes.cpp)
target_link_libraries(peakmark_predict_runs PUBLIC peakmark_predict peakmark_runner)
