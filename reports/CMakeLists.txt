# Copies the Python package to where the peakmark binary looks for it.
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
  peakmark/*.py peakmark/*.c peakmark/templates/*)
foreach(file IN LISTS package_files)
  configure_file("${file}" "${PEAKMARK_SHARE_DIR}/python/${file}" COPYONLY)
endforeach()
set(templates "${PEAKMARK_SHARE_DIR}/python/peakmark/templates")
configure_file("${PEAKMARK_D3_SCRIPT}" "${templates}/d3.min.js" COPYONLY)
configure_file("${PEAKMARK_D3_LICENCE}" "${templates}/d3.licence.txt" COPYONLY)

# A build tree can draw with the environment that scripts/setup makes, now or later.
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/.venv" "${PROJECT_BINARY_DIR}/source-venv" SYMBOLIC)
