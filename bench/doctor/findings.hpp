// What works on this machine. Each check tries the thing itself where it can.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace peakmark::doctor {

enum class State {
  found,
  missing,  ///< peakmark works without it.
  broken,   ///< Without it, nothing can be measured.
};
constexpr auto names_of(State) { return std::array{"found", "missing", "broken"}; }

struct Finding {
  std::string name;
  State state = State::found;
  std::string detail;
  std::string remedy;  ///< Empty only for what was found.
};

using Findings = std::vector<Finding>;

struct Topic {
  std::string key;
  std::string title;
  Findings findings;

  [[nodiscard]] bool is_broken() const {
    return std::ranges::count(findings, State::broken, &Finding::state) != 0;
  }
};

[[nodiscard]] std::vector<Topic> examine_machine();

/// What a profile of the program would have. It is judged from its file, and only a Python is run.
/// Throws InputError.
[[nodiscard]] Topic examine_program(const std::string& program);

/// Whether the footprint can be measured here, the limit that jobs have, and whether a kill at it
/// can be told from any other.
[[nodiscard]] Findings check_container();

/// Profiles a one-line script with this interpreter.
[[nodiscard]] Finding check_python_lines(const std::string& interpreter);

/// Python lines, drawing and `import peakmark` go to `uses`, and the libraries that scenarios drive
/// to `libraries`.
void check_pythons(Findings& uses, Findings& libraries);

}  // namespace peakmark::doctor
