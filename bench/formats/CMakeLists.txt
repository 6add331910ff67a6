file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(peakmark_formats STATIC ${sources})
target_include_directories(peakmark_formats SYSTEM PRIVATE "${protozero_INCLUDE_DIR}")
target_link_libraries(peakmark_formats
  PUBLIC peakmark_model
  PRIVATE peakmark_capture peakmark_symbols system::z system::zstd)
