target_sources(peakmark PRIVATE
  checks_json.cpp
  comparison_article.cpp
  flame_json.cpp
  history_article.cpp
  prediction_article.cpp
  profile_json.cpp
  run_article.cpp)
