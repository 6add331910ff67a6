# PEAKMARK_SANITIZE: AddressSanitizer, UBSan and libstdc++'s own checks. Any report ends the program.

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)

targets_under("${PROJECT_SOURCE_DIR}" targets)
foreach(target IN LISTS targets)
  get_target_property(type ${target} TYPE)
  get_target_property(folder ${target} SOURCE_DIR)
  # These run inside the measured program or stand in for it, so they load libc alone.
  if(type MATCHES "INTERFACE|UTILITY" OR folder MATCHES "/profilers/(probe|device|spawn)$"
     OR target STREQUAL peakmark_trial)
    continue()
  endif()
  # Optimising instrumented code would take longer than the tests that run it.
  target_compile_options(${target} PRIVATE ${sanitizers} -O0 -g1)
  # These checks double the code, and matter only where raw memory is read.
  if(folder MATCHES "/bench/" AND NOT folder MATCHES "/bench/(formats|model)$")
    target_compile_options(${target} PRIVATE -fno-sanitize=null,alignment,vptr,pointer-overflow)
  endif()
  target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
  target_link_options(${target} PRIVATE ${sanitizers})
endforeach()
