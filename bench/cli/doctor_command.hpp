#pragma once

#include <string>

namespace peakmark {

struct DoctorOptions {
  std::string program;  ///< Empty to examine the machine.
  bool as_json = false;
};
int doctor_command(const DoctorOptions& options);

inline constexpr const char* kDoctorExamples = R"(Examples:
  peakmark doctor          allocators, devices, debug information and optional libraries
  peakmark doctor ./job    can its heap be measured, and will its stacks have names and lines?

Exit code: 1 if peakmark cannot measure here. A missing optional part gives 0.)";

}  // namespace peakmark
