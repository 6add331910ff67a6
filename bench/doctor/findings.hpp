// What works on this machine. Each check tries the thing itself where it can.
#pragma once

#include <string>
#include <vector>

namespace peakmark::doctor {

enum class State {
  found,
  missing,  ///< peakmark works without it.
  broken,   ///< Without it, nothing can be measured.
};

struct Finding {
  std::string name;
  State state = State::found;
  std::string detail;
  std::string remedy;  ///< Empty only for what was found.
};

using Findings = std::vector<Finding>;

/// The probe, and the built-in scenarios and suites.
[[nodiscard]] Findings check_installation();
[[nodiscard]] Findings check_allocators();
[[nodiscard]] Findings check_devices();
[[nodiscard]] Findings check_debug_information();
/// HDF5 and the tensor back ends.
[[nodiscard]] Findings check_native_libraries();
/// The programs that some commands call.
[[nodiscard]] Findings check_tools();

struct PythonFindings {
  Findings uses;       ///< Drawing, and `import peakmark`.
  Findings libraries;  ///< Those that scenarios drive.
};
[[nodiscard]] PythonFindings check_pythons();

/// What a profile of the program would have, judged from its file. Throws InputError.
[[nodiscard]] Findings check_program(const std::string& program);

}  // namespace peakmark::doctor
