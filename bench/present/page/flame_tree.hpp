#pragma once

#include <functional>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

/// What the stacks of one table hold.
struct FlameSide {
  const StackTable* stacks = nullptr;
  std::vector<Holder> amounts;
  /// What has no stack, each under a made-up frame of its own.
  std::vector<std::pair<Frame, std::int64_t>> others;

  [[nodiscard]] bool is_empty() const { return amounts.empty() && others.empty(); }
};

/// A call and all that it called. A plain graph has only the candidate's side.
struct FlameBox {
  std::size_t parent = 0;        ///< An earlier box. The first box is the root, and its own parent.
  const Frame* frame = nullptr;  ///< Null for the root, for memory with no stack, and if folded.
  double base = 0;
  double candidate = 0;
  /// Each stack counts with its larger side, so that what has vanished can still be seen.
  double width = 0;
  std::size_t folded_count = 0;  ///< If not 0, the box stands for this many smaller ones.
};

/// Stacks merged from the outside in, with each box after its parent: by line, or by function if
/// there is a base. Without the runtime, a stack ends at its blame. It points into the tables.
[[nodiscard]] std::vector<FlameBox> flame_tree(const FlameSide& base, const FlameSide& candidate,
                                               bool has_runtime);

/// The widest boxes, for as long as `has_room` takes them. The rest are folded into one box under
/// each parent, so that every total stays whole.
[[nodiscard]] std::vector<FlameBox> widest_boxes(const std::vector<FlameBox>& tree,
                                                 const std::function<bool(const Frame*)>& has_room);

}  // namespace peakmark
