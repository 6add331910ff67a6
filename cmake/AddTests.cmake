# The CTest tests that find_package(peakmark) can add. docs/library.md describes them.

# Where a test's files go, less their extension.
function(_peakmark_stem result name)
  string(REPLACE "/" "_" stem "${name}")
  set(${result} "${CMAKE_CURRENT_BINARY_DIR}/${stem}" PARENT_SCOPE)
endfunction()

# Adds the target that makes or renews a test's baseline, and gives its name.
function(_peakmark_add_baseline_target result name baseline measured)
  string(REGEX REPLACE "[^A-Za-z0-9_.+-]" "_" target "peakmark_baseline_${name}")
  # Tests in different folders may share a name, and targets may not.
  while(TARGET "${target}")
    string(APPEND target "_")
  endwhile()
  # These are refused where nothing is compared.
  string(REGEX REPLACE ";--(markdown|junit|max-repeats)[=;][^;]*" "" measured "${measured}")
  _peakmark_stem(stem "${name}")
  # By way of a copy, so that a run which fails leaves the old baseline.
  add_custom_target("${target}"
    COMMAND peakmark::peakmark run -o "${stem}.next-baseline.json" ${measured}
    COMMAND "${CMAKE_COMMAND}" -E copy "${stem}.next-baseline.json" "${baseline}"
    COMMENT "Measuring the baseline ${baseline}"
    USES_TERMINAL VERBATIM)
  if(NOT TARGET peakmark_baselines)
    add_custom_target(peakmark_baselines)
  endif()
  add_dependencies(peakmark_baselines "${target}")
  set(${result} "${target}" PARENT_SCOPE)
endfunction()

# `measured` and `rules` are lists of arguments for `peakmark run`. `baseline` may be empty.
function(_peakmark_add_gate name baseline measured rules)
  _peakmark_stem(stem "${name}")
  set(command "$<TARGET_FILE:peakmark::peakmark>" run -o "${stem}.json")
  if(NOT baseline STREQUAL "")
    cmake_path(ABSOLUTE_PATH baseline)
    _peakmark_add_baseline_target(target "${name}" "${baseline}" "${measured}")
    # Looked for when the test runs, since making it must not call for configuring again.
    set(guard [[test -e "$1" && shift 2 && exec "$@" || printf '%s\n' "$2" && exit 2]])
    string(CONCAT remedy "There is no baseline at ${baseline}, so nothing was judged. Make it "
      "from code that you trust with: cmake --build '${CMAKE_BINARY_DIR}' --target ${target}")
    set(command sh -c "${guard}" sh "${baseline}" "${remedy}" ${command} --baseline "${baseline}")
  endif()
  add_test(NAME "${name}" COMMAND ${command} ${rules} ${measured})
  # Other tests would disturb its times.
  set_tests_properties("${name}" PROPERTIES LABELS peakmark RUN_SERIAL TRUE)
endfunction()

# peakmark_add_suite(<name> <suite> [BASELINE <results file>] [ARGS <flag of `peakmark run`>...])
# Adds a CTest test that runs a suite, and saves <name>.json in the current binary folder.
# <suite> is a .toml file, a .toml.in template, a scenario's CMake target, or a built-in name.
function(peakmark_add_suite name suite)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASELINE" "ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR "BASELINE" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "Write: peakmark_add_suite(<name> <suite> [BASELINE <file>] [ARGS <flag>...])")
  endif()

  _peakmark_stem(stem "${name}")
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

  _peakmark_add_gate("${name}" "${arg_BASELINE}" "${suite};${arg_ARGS}" "")
endfunction()

# peakmark_add_benchmark(<target> [NAME <test>] [BASELINE <results file>] [FILTER <regex>]
#                        [ASSERT <rule>...] [ARGS <flag of `peakmark run`>...])
# Adds a CTest test that gates each benchmark of a Google Benchmark program.
function(peakmark_add_benchmark target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;BASELINE;FILTER" "ASSERT;ARGS")
  list(REMOVE_ITEM arg_KEYWORDS_MISSING_VALUES ARGS)
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Write: peakmark_add_benchmark(<target> [NAME <test>] [BASELINE <file>] "
      "[FILTER <regex>] [ASSERT <rule>...] [ARGS <flag>...])")
  endif()
  set(type "")
  if(TARGET "${target}")
    get_target_property(type "${target}" TYPE)
  endif()
  if(NOT type STREQUAL "EXECUTABLE")
    message(FATAL_ERROR "'${target}' is not an executable target. Call peakmark_add_benchmark "
      "after the add_executable of a Google Benchmark program.")
  endif()

  if("${arg_NAME}" STREQUAL "")
    set(arg_NAME "${target}_memory")
  endif()
  # With neither, the test would pass whatever the program did.
  if("${arg_BASELINE}${arg_ASSERT}" STREQUAL "")
    string(REPLACE "/" "_" arg_BASELINE "${arg_NAME}.baseline.json")
  endif()
  set(measured --gbench "$<TARGET_FILE:${target}>" ${arg_ARGS})
  if(DEFINED arg_FILTER)
    # Last, since a lone bracket in it would join the rest of the list to it.
    list(APPEND measured "--filter=${arg_FILTER}")
  endif()
  list(TRANSFORM arg_ASSERT PREPEND "--assert=")
  _peakmark_add_gate("${arg_NAME}" "${arg_BASELINE}" "${measured}" "${arg_ASSERT}")
endfunction()
