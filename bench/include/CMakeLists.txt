# The public headers. Only scenario.hpp and parameter.hpp need a library: peakmark::scenario.
add_library(peakmark_headers INTERFACE)
add_library(peakmark::headers ALIAS peakmark_headers)
target_include_directories(peakmark_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(peakmark_headers INTERFACE cxx_std_20)
target_link_libraries(peakmark_headers INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
