peakmark_add_scenario(constants SOURCES scenario.cpp)
