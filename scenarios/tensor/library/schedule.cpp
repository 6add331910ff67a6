#include "schedule.hpp"

#include <algorithm>

#include "checked.hpp"

namespace peakmark::tensor {

bool Schedule::is_live(SlotId slot, std::size_t step) const {
  if (slots[slot].part == &Parts::inputs) return true;
  const auto uses = [slot](const Step& one) { return std::ranges::count(one.slots, slot) != 0; };
  const std::span<const Step> all = steps;
  return std::ranges::any_of(all.first(step + 1), uses) &&
         (slots[slot].part == &Parts::outputs || std::ranges::any_of(all.subspan(step), uses));
}

Plan Schedule::plan(const Backend& backend) const {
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
  if (largest > backend.max_buffer_bytes()) {
    plan.obstacle = "It needs a buffer of " + format_size(static_cast<std::int64_t>(largest)) +
                    ", and the device allows " +
                    format_size(static_cast<std::int64_t>(backend.max_buffer_bytes())) + ".";
  }
  return plan;
}

}  // namespace peakmark::tensor
