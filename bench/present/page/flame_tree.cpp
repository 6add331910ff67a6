#include "present/page/flame_tree.hpp"

#include <algorithm>
#include <queue>
#include <utility>

namespace peakmark {
namespace {

constexpr std::uint32_t kRoot = 0;

void add_amounts(FlameBox& sum, const FlameBox& part) {
  sum.base += part.base;
  sum.candidate += part.candidate;
  sum.width += part.width;
}

}  // namespace

std::uint32_t FlameTree::child_of(std::uint32_t parent, const Frame* frame) {
  const auto [number, is_new_frame] = numbers_by_frame_.try_emplace(frame, 0);
  if (is_new_frame && frame != nullptr) {
    const auto next = static_cast<std::uint32_t>(numbers_by_key_.size() + 1);
    number->second = numbers_by_key_.try_emplace(key_of_(*frame), next).first->second;
  }
  const auto [child, is_new] = children_.try_emplace(std::uint64_t{parent} << 32 | number->second,
                                                     static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) nodes_.push_back({parent, frame});
  return child->second;
}

void FlameTree::add(const StackTable& table, const std::vector<Holder>& amounts, Side side) {
  std::vector<bool> is_used(table.nodes.size());
  for (const Holder& amount : amounts) {
    if (amount.bytes <= 0) continue;
    for (StackId at = amount.stack; at != kNoStack && !is_used[at]; at = table.nodes[at].caller) {
      is_used[at] = true;
    }
  }
  std::vector<std::uint32_t> node_of(table.nodes.size());
  for (StackId stack = 0; stack < table.nodes.size(); ++stack) {
    if (!is_used[stack]) continue;
    const auto [frame_index, caller] = table.nodes[stack];
    const Frame& frame = table.frames[frame_index];
    const std::uint32_t parent = caller == kNoStack ? kRoot : node_of[caller];
    node_of[stack] = frame.is_runtime && !has_runtime_ ? parent : child_of(parent, &frame);
  }
  for (const Holder& amount : amounts) {
    if (amount.bytes <= 0) continue;
    std::uint32_t node = amount.stack == kNoStack ? kRoot : node_of[amount.stack];
    if (node == kRoot) node = child_of(kRoot, table.blame(amount.stack));
    FlameBox& box = nodes_[node];
    (side == Side::base ? box.base : box.candidate) += static_cast<double>(amount.bytes);
    box.width = std::max(box.base, box.candidate);
  }
}

std::vector<FlameBox> FlameTree::boxes(const std::function<bool(const Frame*)>& has_room) const {
  std::vector<FlameBox> totals = nodes_;
  std::vector<std::uint32_t> first_child(totals.size(), kRoot);
  std::vector<std::uint32_t> next_sibling(totals.size(), kRoot);
  for (auto node = static_cast<std::uint32_t>(totals.size() - 1); node != kRoot; --node) {
    add_amounts(totals[totals[node].parent], totals[node]);
    next_sibling[node] = std::exchange(first_child[totals[node].parent], node);
  }

  // Of equals the latest comes first, which follows a stack to its end before starting the next.
  std::priority_queue<std::pair<double, std::uint32_t>> waiting;
  waiting.emplace(totals[kRoot].width, kRoot);
  std::vector<FlameBox> boxes;
  std::vector<std::size_t> box_of(totals.size());
  do {
    const std::uint32_t node = waiting.top().second;
    waiting.pop();
    box_of[node] = boxes.size();
    boxes.push_back(totals[node]);
    boxes.back().parent = box_of[totals[node].parent];
    for (std::uint32_t child = first_child[node]; child != kRoot; child = next_sibling[child]) {
      waiting.emplace(totals[child].width, child);
    }
  } while (!waiting.empty() && has_room(totals[waiting.top().second].frame));

  std::unordered_map<std::size_t, std::size_t> folded_under;
  for (; !waiting.empty(); waiting.pop()) {
    const FlameBox& rest = totals[waiting.top().second];
    const auto [entry, is_new] = folded_under.try_emplace(box_of[rest.parent], boxes.size());
    if (is_new) boxes.push_back({entry->first});
    add_amounts(boxes[entry->second], rest);
    ++boxes[entry->second].folded_count;
  }
  return boxes;
}

}  // namespace peakmark
