# peakmark_add_suite(<name> <suite> [BASELINE <results file>] [ARGS <flag of `peakmark run`>...])
# Adds a CTest test that runs a suite, and saves <name>.json in the current binary folder.
# <suite> is a .toml file, a .toml.in template, a scenario's CMake target, or a built-in name.
function(peakmark_add_suite name suite)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASELINE" "ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR "BASELINE" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "Write: peakmark_add_suite(<name> <suite> [BASELINE <file>] [ARGS <flag>...])")
  endif()

  string(REPLACE "/" "_" stem "${name}")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${stem}")
  if(TARGET "${suite}")
    set(suite "$<TARGET_FILE:${suite}>")
  elseif(suite MATCHES "\\.toml(\\.in)?$")
    cmake_path(ABSOLUTE_PATH suite)
    if(suite MATCHES "\\.in$")
      configure_file("${suite}" "${stem}.configured" @ONLY)
      # Named after the configuration, since a target's path may depend on it.
      set(suite "${stem}$<$<BOOL:$<CONFIG>>:-$<CONFIG>>.toml")
      file(GENERATE OUTPUT "${suite}" INPUT "${stem}.configured")
    endif()
  endif()

  set(baseline "")
  if(DEFINED arg_BASELINE)
    cmake_path(ABSOLUTE_PATH arg_BASELINE)
    set(baseline --baseline "${arg_BASELINE}")
  endif()
  add_test(NAME "${name}"
    COMMAND peakmark::peakmark run "${suite}" -o "${stem}.json" ${baseline} ${arg_ARGS})
  # Other tests would disturb its times.
  set_tests_properties("${name}" PROPERTIES LABELS peakmark RUN_SERIAL TRUE)
endfunction()
