add_library(peakmark_record INTERFACE)
target_include_directories(peakmark_record INTERFACE ..)
