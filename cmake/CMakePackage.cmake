# The package behind find_package(peakmark).
include(CMakePackageConfigHelpers)
set(package_dir lib/cmake/peakmark)

add_library(peakmark_budget INTERFACE)
add_library(peakmark::budget ALIAS peakmark_budget)
target_link_libraries(peakmark_budget INTERFACE peakmark_headers)
foreach(name budget headers scenario)
  set_target_properties(peakmark_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

install(DIRECTORY "${PROJECT_SOURCE_DIR}/bench/sdk/include/peakmark" DESTINATION include)
install(TARGETS peakmark_budget peakmark_headers EXPORT budgetTargets INCLUDES DESTINATION include)
install(TARGETS peakmark_scenario EXPORT scenarioTargets ARCHIVE DESTINATION lib)
foreach(targets budgetTargets scenarioTargets)
  install(EXPORT ${targets} NAMESPACE peakmark:: DESTINATION ${package_dir})
endforeach()

# Not where find_package would come upon them: their targets exist only once they are installed.
set(staged "${PROJECT_BINARY_DIR}/packaging")
configure_file(cmake/peakmarkConfig.cmake.in "${staged}/peakmarkConfig.cmake" @ONLY)
write_basic_package_version_file("${staged}/peakmarkConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES "${staged}/peakmarkConfig.cmake" "${staged}/peakmarkConfigVersion.cmake"
  cmake/AddTests.cmake DESTINATION ${package_dir})
