#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/profile.hpp"

namespace peakmark {

enum class Side { base, candidate };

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

/// Stacks merged from the outside in. It points into their tables.
class FlameTree {
 public:
  /// Frames with the same key share a box. Without the runtime, a stack ends at its blame.
  FlameTree(std::function<std::string(const Frame&)> key_of, bool has_runtime)
      : key_of_(std::move(key_of)), has_runtime_(has_runtime) {}

  void add(const StackTable& table, const std::vector<Holder>& amounts, Side side);

  /// The widest boxes, for as long as `has_room` takes them. The rest are folded into one box under
  /// each parent, so that every total stays whole.
  [[nodiscard]] std::vector<FlameBox> boxes(
      const std::function<bool(const Frame*)>& has_room) const;

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }

 private:
  [[nodiscard]] std::uint32_t child_of(std::uint32_t parent, const Frame* frame);

  std::function<std::string(const Frame&)> key_of_;
  bool has_runtime_;
  std::vector<FlameBox> nodes_{1};  ///< With only the amounts of the stacks that end in each.
  std::unordered_map<std::string, std::uint32_t> numbers_by_key_;
  std::unordered_map<const Frame*, std::uint32_t> numbers_by_frame_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;  ///< By parent and key's number.
};

}  // namespace peakmark
