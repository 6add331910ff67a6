peakmark_add_scenario(copy
  SOURCES
    checksum.cpp
    copy_array.cpp
    destination.cpp
    generated_source.cpp
    scenario.cpp
  LIBRARIES peakmark_chunks
  DRIVERS library_copy.py library_limit.py with_tensorstore.py with_zarr.py)
