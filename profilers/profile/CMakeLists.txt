add_library(peakmark_profile STATIC metrics.cpp profile.cpp stacks.cpp timelapse.cpp)
target_link_libraries(peakmark_profile PUBLIC peakmark_base)
