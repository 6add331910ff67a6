add_library(peakmark_model STATIC
  available_memory.cpp
  credentials.cpp
  files.cpp
  flat_view.cpp
  idle_passes.cpp
  json_reader.cpp
  json_writer.cpp
  masked_results.cpp
  names.cpp
  profile_fields.cpp
  results_file.cpp
  secrets.cpp
  summary.cpp
  utf8.cpp)
target_include_directories(peakmark_model PUBLIC ..)
target_include_directories(peakmark_model SYSTEM PRIVATE "${utf8cpp_INCLUDE_DIR}")
target_link_libraries(peakmark_model
  PUBLIC peakmark_profile peakmark_headers fmt::fmt nlohmann_json::nlohmann_json)

configure_file(results.schema.json "${PEAKMARK_SHARE_DIR}/results.schema.json" COPYONLY)
