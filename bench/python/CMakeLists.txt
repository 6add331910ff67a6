# Header-only, since both the peakmark binary and the installed scenario library use it.
add_library(peakmark_python INTERFACE)
target_include_directories(peakmark_python INTERFACE ..)
