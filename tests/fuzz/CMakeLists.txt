# Seeded fuzzing of the parsers that the project wrote. It finds most under PEAKMARK_SANITIZE.
peakmark_add_test(text_fuzz SOURCES assertions_fuzz.cpp sizes_fuzz.cpp LIBRARIES peakmark_suite)
