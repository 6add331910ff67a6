#pragma once

#include <cstdint>
#include <vector>

#include "profile/stacks.hpp"

namespace peakmark {

/// StackTable::blame for very many stacks, without walking each. In a table with no Python frames,
/// a node's blame follows from its caller's.
class BlameFinder {
 public:
  explicit BlameFinder(const StackTable& table) : table_(table) {
    std::vector<std::uint8_t> ranks;
    ranks.reserve(table.frames.size());
    for (const Frame& frame : table.frames) {
      if (frame.is_python) return;
      ranks.push_back(frame.is_users() ? 2 : frame.is_runtime ? 0 : 1);
    }
    blamed_.reserve(table.nodes.size());
    for (const auto [frame, caller] : table.nodes) {
      const bool is_outranked =
          caller != kNoStack && ranks[table.nodes[blamed_[caller]].frame] > ranks[frame];
      blamed_.push_back(is_outranked ? blamed_[caller] : static_cast<StackId>(blamed_.size()));
    }
  }

  /// Not for kNoStack.
  [[nodiscard]] StackId node(StackId stack) const {
    if (stack < blamed_.size()) return blamed_[stack];
    const Frame* const blame = table_.blame(stack);
    while (&frame_at(stack) != blame) stack = table_.nodes[stack].caller;
    return stack;
  }

  [[nodiscard]] const Frame& frame(StackId stack) const { return frame_at(node(stack)); }

 private:
  [[nodiscard]] const Frame& frame_at(StackId node) const {
    return table_.frames[table_.nodes[node].frame];
  }

  const StackTable& table_;
  std::vector<StackId> blamed_;  ///< Empty if there are Python frames.
};

}  // namespace peakmark
