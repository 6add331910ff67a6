# A folder for each family of scenarios.
include("${PROJECT_SOURCE_DIR}/cmake/AddScenario.cmake")

add_subdirectory(output)
add_subdirectory(chunks)
add_subdirectory(copy)
add_subdirectory(dataset)
add_subdirectory(npy)
add_subdirectory(constants)
add_subdirectory(tensor)

foreach(suite quick nightly libraries)
  configure_file(suites/${suite}.toml "${PEAKMARK_SHARE_DIR}/suites/${suite}.toml" COPYONLY)
endforeach()
