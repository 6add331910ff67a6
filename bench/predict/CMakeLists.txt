# The answer and its file, which is all that a report needs.
add_library(peakmark_prediction STATIC prediction_reader.cpp prediction_writer.cpp)
target_link_libraries(peakmark_prediction PUBLIC peakmark_model)
