# A folder for each family of scenarios.
include("${PROJECT_SOURCE_DIR}/cmake/AddScenario.cmake")
set(CMAKE_UNITY_BUILD ON)
include_directories(.)

# Zarr v3 arrays on disk and caches of their chunks, for the families that read them.
add_library(scenario_chunks STATIC chunks/chunk_store.cpp chunks/metadata.cpp)
target_link_libraries(scenario_chunks PRIVATE nlohmann_json::nlohmann_json system::zstd)
target_include_directories(scenario_chunks SYSTEM PRIVATE ${utf8cpp_INCLUDE_DIR})
# Line tables, as for a scenario's own files.
target_compile_options(scenario_chunks PRIVATE $<$<CONFIG:Release>:-g1>)

add_subdirectory(copy)
add_subdirectory(dataset)
add_subdirectory(npy)
add_subdirectory(constants)
add_subdirectory(tensor)

foreach(suite quick nightly libraries)
  configure_file(suites/${suite}.toml "${PEAKMARK_SHARE_DIR}/suites/${suite}.toml" COPYONLY)
endforeach()
