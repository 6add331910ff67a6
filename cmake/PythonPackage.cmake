# What pip would write beside the Python package, so that its folder on Python's path is enough for
# pytest to find the plugin. A wheel has its own.
set(python_dir "${PEAKMARK_SHARE_DIR}/python")
file(CONFIGURE OUTPUT "${python_dir}/peakmark/py.typed" CONTENT "")
file(CONFIGURE OUTPUT "${python_dir}/peakmark.egg-info/PKG-INFO"
  CONTENT "Metadata-Version: 1.1\nName: peakmark\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT "${python_dir}/peakmark.egg-info/entry_points.txt"
  CONTENT "[pytest11]\npeakmark = peakmark.pytest_plugin\n")
