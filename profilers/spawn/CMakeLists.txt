# Linked by the C driver: the command starts as a copy of this process, so it has to be small.
add_executable(peakmark_launcher main.cpp)
target_link_libraries(peakmark_launcher PRIVATE peakmark_inside)
set(CMAKE_CXX_IMPLICIT_LINK_LIBRARIES "")
set_target_properties(peakmark_launcher PROPERTIES
  OUTPUT_NAME launcher
  RUNTIME_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}"
  LINKER_LANGUAGE C)
