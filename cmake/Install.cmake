# The build tree has the layout of a prefix, so whatever is built into it is installed at the same
# place. The folder names are fixed, since the parts find each other by them.

targets_under("${PROJECT_SOURCE_DIR}" targets)
foreach(target IN LISTS targets)
  foreach(kind RUNTIME LIBRARY)
    get_target_property(folder ${target} ${kind}_OUTPUT_DIRECTORY)
    cmake_path(IS_PREFIX PEAKMARK_LIBEXEC_DIR "${folder}" is_in_libexec)
    if(is_in_libexec OR folder STREQUAL PEAKMARK_BIN_DIR)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY "${PROJECT_BINARY_DIR}")
      # Keeps the way to a library that was found outside the system's folders.
      set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target} DESTINATION "${folder}")
      break()
    endif()
  endforeach()
endforeach()

install(FILES LICENSE DESTINATION share/doc/peakmark OPTIONAL)
configure_file(bench/cli/completion.bash share/bash-completion/completions/peakmark COPYONLY)
set(unwanted PATTERN __pycache__ EXCLUDE)
if(SKBUILD)
  list(APPEND unwanted PATTERN *.egg-info EXCLUDE)
endif()
install(DIRECTORY "${PROJECT_BINARY_DIR}/share/" DESTINATION share ${unwanted})
