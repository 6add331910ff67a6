peakmark_add_scenario(copy SOURCES scenario.cpp LIBRARIES scenario_chunks
  DRIVERS library_copy.py with_tensorstore.py with_zarr.py)
