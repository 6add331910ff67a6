peakmark_add_scenario(npy SOURCES scenario.cpp DRIVERS with_numpy.py)
