# For scripts/package: the prefix takes along the shared libraries that its programs need, with
# their notices. Only peakmark and the scenarios look in that folder, so no measured program does.
set(bundled lib/peakmark/bundled)
set(needed ${dw_LIBRARY} ${elf_LIBRARY} ${iberty_LIBRARY} ${lzma_LIBRARY} ${z_LIBRARY} ${zstd_LIBRARY})
find_library(bz2_LIBRARY bz2 REQUIRED) # For libdw.
foreach(library IN LISTS needed bz2_LIBRARY)
  # A wheel cannot hold links, so each is one file, under the name by which it is loaded.
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE headers)
  string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
  file(REAL_PATH "${library}" file)
  install(PROGRAMS "${file}" DESTINATION ${bundled} RENAME "${CMAKE_MATCH_1}")
endforeach()
install(FILES "${PEAKMARK_PORTABLE_NOTICES}" DESTINATION share/doc/peakmark)

targets_under("${PROJECT_SOURCE_DIR}" targets)
foreach(target IN LISTS targets)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  if(target MATCHES "^scenario_")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../../../${bundled}")
  endif()
endforeach()
set_target_properties(peakmark PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundled}")

if(TARGET peakmark_tensor_cuda)
  # Where pip puts NVIDIA's libraries in the same environment, and where the toolkit puts them.
  set(folders 10 11 12 13 14)
  list(TRANSFORM folders REPLACE ".+"
    "$ORIGIN/../../python3.\\0/site-packages/nvidia/cu13/lib")
  set_target_properties(peakmark_tensor_cuda PROPERTIES INSTALL_RPATH "${folders};/usr/local/cuda/lib64")
endif()
