add_library(peakmark_present STATIC)
# A unit for each folder, so that an edit does not compile them all.
set_target_properties(peakmark_present PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder documents page terminal wording)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(peakmark_present PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()
target_link_libraries(peakmark_present PUBLIC peakmark_doctor peakmark_formats peakmark_history peakmark_predict)
