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

/// What a profile of the program would have, judged from its file. Throws InputError.
[[nodiscard]] Topic examine_program(const std::string& program);

/// Drawing and `import peakmark` go to `uses`, and the libraries that scenarios drive to
/// `libraries`.
void check_pythons(Findings& uses, Findings& libraries);

}  // namespace peakmark::doctor
