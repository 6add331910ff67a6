peakmark_add_scenario(npy
  SOURCES array.cpp npy_file.cpp scenario.cpp
  LIBRARIES scenario_output
  DRIVERS with_numpy.py)
