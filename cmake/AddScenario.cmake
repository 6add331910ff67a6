# peakmark_add_scenario(<name> SOURCES <file>... [LIBRARIES <target>...] [DRIVERS <file.py>...])
# Builds a built-in scenario where the peakmark binary looks for it. The target is scenario_<name>.
function(peakmark_add_scenario name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DRIVERS")
  add_executable(scenario_${name} ${arg_SOURCES})
  target_link_libraries(scenario_${name} PRIVATE peakmark::scenario ${arg_LIBRARIES})
  # Line tables, so that `run --stacks` can blame a line.
  target_compile_options(scenario_${name} PRIVATE $<$<CONFIG:Release>:-g1>)
  set_target_properties(scenario_${name} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}/scenarios")
  foreach(file IN LISTS arg_DRIVERS)
    configure_file("${file}" "${PEAKMARK_SHARE_DIR}/python/peakmark_drivers/${name}/${file}" COPYONLY)
  endforeach()
endfunction()
