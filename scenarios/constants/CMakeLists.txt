peakmark_add_scenario(constants
  SOURCES constant_file.cpp model.cpp residency.cpp scenario.cpp
  LIBRARIES scenario_output)
