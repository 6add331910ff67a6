#pragma once

#include <algorithm>

#include "profile/stacks.hpp"

namespace peakmark {

/// StackTable::blame for very many stacks. That walks all of one whose code has no lines, in case a
/// Python line is further out; this knows whether there are any.
class BlameFinder {
 public:
  explicit BlameFinder(const StackTable& table)
      : table_(table), has_python_(std::ranges::any_of(table.frames, &Frame::is_python)) {}

  /// Not for kNoStack.
  [[nodiscard]] StackId node(StackId stack) const {
    for (StackId at = stack; !has_python_ && at != kNoStack; at = table_.nodes[at].caller) {
      if (frame_at(at).is_users()) return at;
    }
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
  bool has_python_;
};

}  // namespace peakmark
