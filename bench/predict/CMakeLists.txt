# The answer and its file, which is all that a report needs.
add_library(peakmark_prediction STATIC prediction_reader.cpp prediction_writer.cpp)
target_link_libraries(peakmark_prediction PUBLIC peakmark_model)

# The fitting, with no I/O.
add_library(peakmark_predict STATIC
  assumptions.cpp
  decision.cpp
  estimator.cpp
  explanation.cpp
  ladder.cpp
  laws/curve.cpp
  laws/curve_search.cpp
  laws/find_law.cpp
  laws/law.cpp
  laws/steps.cpp
  laws/term.cpp
  predict.cpp
  process_tree.cpp
  series.cpp
  sites/holdings.cpp
  sites/moments.cpp
  sites/peak_model.cpp
  sites/site_laws.cpp
  sites/site_names.cpp
  targets.cpp)
target_link_libraries(peakmark_predict PUBLIC peakmark_prediction peakmark_suite)
