add_library(peakmark_suite STATIC
  assertion.cpp
  case_secrets.cpp
  complaints.cpp
  expectations.cpp
  gbench.cpp
  matrix.cpp
  memory_plan.cpp
  metric_key.cpp
  placeholders.cpp
  query.cpp
  request.cpp
  scenarios.cpp
  selectors.cpp
  settings.cpp
  suite_file.cpp
  tolerance.cpp
  toml_text.cpp
  values.cpp)
target_link_libraries(peakmark_suite PUBLIC peakmark_model peakmark_symbols)
# Only its headers: the packaged target would tie peakmark to one version of a shared library.
target_include_directories(peakmark_suite SYSTEM PRIVATE
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
# It is the only file that sees toml++.
set_source_files_properties(suite_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(peakmark_suite PRIVATE TOML_ENABLE_FORMATTERS=0)
