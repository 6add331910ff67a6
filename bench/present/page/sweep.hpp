#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

using Cases = std::vector<const CaseResult*>;
using Labeller = std::function<std::string(const CaseResult&)>;

struct Group {
  std::string label;
  Cases cases;
};

/// In the order of first appearance.
[[nodiscard]] std::vector<Group> group_by(const Cases& cases, const Labeller& label_of);

/// A word such as `off` is no number here: a limit that is off is not the smallest limit.
[[nodiscard]] std::optional<double> number_in(const std::string& text);

[[nodiscard]] bool are_numbers(const std::vector<Group>& values);

/// Labels a case as in "size=64MiB jemalloc".
[[nodiscard]] Labeller setting_on(std::vector<std::size_t> axes);

/// Cases of one name with the same parameter names. Its axes are those, and then the allocator.
struct Sweep {
  Cases cases;
  std::string name;  ///< With the settings that all the cases share.
  std::vector<std::size_t> varied_axes;

  explicit Sweep(Cases members);

  [[nodiscard]] std::vector<std::size_t> varied_axes_but(std::size_t axis) const;
  [[nodiscard]] std::size_t allocator_axis() const { return cases[0]->params.size(); }
  [[nodiscard]] std::string parameter(std::size_t axis) const {
    return cases[0]->params[axis].name;
  }
  /// The cases at each of a parameter's values, in rising order if those are all numbers.
  [[nodiscard]] std::vector<Group> values_along(std::size_t axis) const;
};

[[nodiscard]] std::vector<Sweep> sweeps_of(const Cases& cases);

}  // namespace peakmark
