add_library(peakmark_model STATIC
  available_memory.cpp
  credentials.cpp
  files.cpp
  flat_view.cpp
  growth.cpp
  idle_passes.cpp
  json_reader.cpp
  json_writer.cpp
  line_sizes.cpp
  masked_results.cpp
  names.cpp
  profile_fields.cpp
  recovery_folder.cpp
  results_file.cpp
  secrets.cpp
  site_choice.cpp
  steady_rise.cpp
  summary.cpp
  utf8.cpp)
target_include_directories(peakmark_model PUBLIC ..)
target_include_directories(peakmark_model SYSTEM PRIVATE "${utf8cpp_INCLUDE_DIR}")
target_link_libraries(peakmark_model
  PUBLIC peakmark_profile peakmark_headers fmt::fmt nlohmann_json::nlohmann_json)

add_executable(peakmark_schema schema_main.cpp)
target_link_libraries(peakmark_schema PRIVATE peakmark_model)
# It runs once, for less time than optimising it would take.
target_compile_options(peakmark_schema PRIVATE -O0)
set(schema "${PEAKMARK_SHARE_DIR}/results.schema.json")
add_custom_command(OUTPUT "${schema}" DEPENDS peakmark_schema
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${PEAKMARK_SHARE_DIR}"
  COMMAND peakmark_schema "${schema}")
add_custom_target(results_schema ALL DEPENDS "${schema}")
