peakmark_add_test(predict_test SOURCES laws_test.cpp prediction_file_test.cpp LIBRARIES peakmark_predict)
target_compile_definitions(predict_test PRIVATE
  SAMPLE_PREDICTION="${CMAKE_CURRENT_SOURCE_DIR}/prediction-v1.json")

# Programs for the end-to-end tests to measure.
find_package(Threads REQUIRED)
add_executable(predict_shapes shapes.cpp)
add_executable(predict_scripted scripted.cpp)
target_link_libraries(predict_shapes PRIVATE Threads::Threads)
target_compile_options(predict_shapes PRIVATE -g -O2)
target_compile_options(predict_scripted PRIVATE -g -O2)
add_executable(predict_resident resident.c)
target_compile_options(predict_resident PRIVATE -g)
target_link_libraries(predict_resident PRIVATE Threads::Threads)
