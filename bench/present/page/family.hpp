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
class Family {
 public:
  explicit Family(Cases cases);

  [[nodiscard]] const Cases& cases() const { return cases_; }
  /// With the settings that all the cases share.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::size_t>& varied_axes() const { return varied_; }
  [[nodiscard]] std::vector<std::size_t> varied_axes_but(
      const std::vector<std::size_t>& axes) const;
  [[nodiscard]] std::size_t allocator_axis() const { return cases_.front()->params.size(); }
  [[nodiscard]] const std::string& parameter(std::size_t axis) const {
    return cases_.front()->params[axis].name;
  }
  /// The cases at each of a parameter's values, in rising order if those are all numbers.
  [[nodiscard]] std::vector<Group> values_along(std::size_t axis) const;

 private:
  Cases cases_;
  std::string name_;
  std::vector<std::size_t> varied_;
};

[[nodiscard]] std::vector<Family> families_of(const Results& results);

}  // namespace peakmark
