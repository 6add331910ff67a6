# Zarr v3 arrays on disk and caches of their chunks, for the families that read them.
add_library(peakmark_chunks STATIC chunk_store.cpp data_type.cpp grid.cpp metadata.cpp)
target_include_directories(peakmark_chunks PUBLIC "${PROJECT_SOURCE_DIR}/scenarios")
target_link_libraries(peakmark_chunks PRIVATE nlohmann_json::nlohmann_json system::zstd)
# Line tables, as for a scenario's own files.
target_compile_options(peakmark_chunks PRIVATE $<$<CONFIG:Release>:-g1>)
