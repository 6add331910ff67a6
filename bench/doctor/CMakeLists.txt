add_library(peakmark_doctor STATIC container.cpp machine.cpp program.cpp pythons.cpp trial.cpp)
target_compile_definitions(peakmark_doctor PRIVATE PEAKMARK_VERSION="${PROJECT_VERSION}")
target_link_libraries(peakmark_doctor PUBLIC peakmark_capture peakmark_suite PRIVATE peakmark_python peakmark_symbols)

add_executable(peakmark_trial trial_main.cpp)
target_link_libraries(peakmark_trial PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(peakmark_trial PRIVATE -g1)
set_target_properties(peakmark_trial PROPERTIES
  OUTPUT_NAME trial
  RUNTIME_OUTPUT_DIRECTORY "${PEAKMARK_LIBEXEC_DIR}")
add_dependencies(peakmark_doctor peakmark_trial)
