// An operation as a list of steps. The plan is read from the same list that is run, so the two
// cannot drift apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <peakmark/tensor.hpp>
#include <span>
#include <string>
#include <vector>

#include "backend.hpp"

namespace peakmark::tensor {

using SlotId = std::size_t;

/// A buffer to be. It lives from the first step that uses it to the last, except that an input is
/// there from the start, and inputs and outputs stay.
struct Slot {
  std::uint64_t Parts::*part;
  std::uint64_t bytes;
};

struct Step {
  std::string name;
  std::vector<SlotId> slots;
  /// Takes a buffer for each of `slots`.
  std::function<void(Backend&, std::span<const Buffer>)> run;
};

struct Schedule {
  struct Spectrum {
    std::size_t step;
    SlotId slot;
  };

  std::vector<Slot> slots;  ///< The inputs come first.
  std::vector<Step> steps;
  std::vector<SlotId> outputs;
  std::vector<Shape> output_shapes;
  std::string obstacle;
  std::optional<Spectrum> spectrum;  ///< Where an SVD leaves all its singular values.
  std::size_t pairing = 0;           ///< Which two of three tensors are contracted first.

  [[nodiscard]] bool is_live(SlotId slot, std::size_t step) const;
  /// Throws std::overflow_error.
  [[nodiscard]] Plan plan(const Backend& backend) const;
};

}  // namespace peakmark::tensor
