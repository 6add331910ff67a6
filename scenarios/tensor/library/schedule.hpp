// An operation as a list of steps. The plan is read from the same list that is run, so the two
// cannot drift apart.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <peakmark/tensor.hpp>
#include <string>
#include <vector>

#include "backend.hpp"
#include "checked.hpp"
#include "network.hpp"

namespace peakmark::tensor {

using SlotId = std::size_t;

/// A buffer to be. It lives from the first step that uses it to the last, except that an input is
/// there from the start, and inputs and outputs stay.
struct Slot {
  std::uint64_t Parts::*part;
  std::uint64_t bytes;
};

using BufferOf = std::function<Buffer(SlotId)>;

struct Step {
  std::string name;
  std::vector<SlotId> slots;
  std::function<void(Backend&, const BufferOf&)> run;
};

/// The choices that give the same result from different schedules.
struct Method {
  std::size_t pairing = 0;  ///< Which two of three tensors are contracted first.
  bool is_svd_in_place = false;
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
  Method method;

  [[nodiscard]] bool is_live(SlotId slot, std::size_t step) const {
    if (slots[slot].part == &Parts::inputs) return true;
    const auto uses = [slot](const Step& one) { return std::ranges::count(one.slots, slot) != 0; };
    const std::span<const Step> all = steps;
    return std::ranges::any_of(all.first(step + 1), uses) &&
           (slots[slot].part == &Parts::outputs || std::ranges::any_of(all.subspan(step), uses));
  }

  /// Throws std::overflow_error.
  [[nodiscard]] Plan plan(const Backend& backend) const {
    Plan plan{.outputs = output_shapes, .obstacle = obstacle};
    for (std::size_t step = 0; step < steps.size(); ++step) {
      Parts parts{.workspace = backend.resident_bytes()};
      for (SlotId slot = 0; slot < slots.size(); ++slot) {
        std::uint64_t& bytes = parts.*slots[slot].part;
        if (is_live(slot, step)) bytes = sum({bytes, slots[slot].bytes});
      }
      plan.steps.push_back({steps[step].name, parts});
      if (parts.total() <= plan.bytes) continue;
      plan.bytes = parts.total();
      plan.parts = parts;
    }

    const std::uint64_t largest = std::ranges::max(slots, {}, &Slot::bytes).bytes;
    const auto text = [](std::uint64_t size) {
      return format_size(static_cast<std::int64_t>(size));
    };
    if (plan.bytes > backend.total_bytes()) {
      plan.obstacle = "It needs " + text(plan.bytes) + ", and the device has " +
                      text(backend.total_bytes()) + ".";
    } else if (largest > backend.max_buffer_bytes()) {
      plan.obstacle = "It needs a buffer of " + text(largest) + ", and the device allows " +
                      text(backend.max_buffer_bytes()) + ".";
    }
    return plan;
  }
};

/// Of the three ways to pair three tensors, takes the one that needs least. Its SVD is in place
/// only if the usual one has an obstacle or is over a budget that is not 0.
[[nodiscard]] Schedule best_schedule(const Operation& operation, const Network& network,
                                     const Backend& backend, std::uint64_t budget_bytes);

/// For the same method, a shorter bond changes nothing but the sizes of the outputs.
[[nodiscard]] Schedule make_schedule(const Operation& operation, const Network& network,
                                     const Backend& backend, Method method);

}  // namespace peakmark::tensor
