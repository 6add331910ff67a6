#include "present/page/flame_tree.hpp"

#include <algorithm>
#include <map>
#include <queue>
#include <variant>

namespace peakmark {
namespace {

constexpr std::size_t kRoot = 0;

using BoxIdentity = std::variant<FrameIdentity, std::string>;

BoxIdentity identity_of(const Frame* frame, bool spans_builds) {
  if (spans_builds || frame == nullptr) return lasting_identity(frame);
  return frame->file.empty() ? function_identity(*frame) : line_identity(*frame);
}

void add_amounts(FlameBox& sum, const FlameBox& part) {
  sum.base += part.base;
  sum.candidate += part.candidate;
  sum.width += part.width;
}

}  // namespace

std::vector<FlameBox> flame_tree(const FlameSide& base, const FlameSide& candidate,
                                 bool has_runtime) {
  std::vector<FlameBox> tree(1);
  std::map<std::pair<std::size_t, BoxIdentity>, std::size_t> children;
  const auto child_of = [&](std::size_t parent, const Frame* frame) {
    const auto [child, is_new] =
        children.try_emplace({parent, identity_of(frame, base.stacks != nullptr)}, tree.size());
    if (is_new) tree.push_back({parent, frame});
    return child->second;
  };
  for (const FlameSide* side : {&candidate, &base}) {
    if (side->stacks == nullptr) continue;
    const StackTable& table = *side->stacks;
    std::vector<bool> is_used(table.nodes.size());
    for (const Holder& amount : side->amounts) {
      for (StackId at = amount.stack; at != kNoStack && !is_used[at]; at = table.nodes[at].caller) {
        is_used[at] = true;
      }
    }
    std::vector<std::size_t> boxes(table.nodes.size());
    const auto box_of = [&](StackId stack) { return stack == kNoStack ? kRoot : boxes[stack]; };
    for (StackId stack = 0; stack < table.nodes.size(); ++stack) {
      if (!is_used[stack]) continue;
      const Frame& frame = table.frames[table.nodes[stack].frame];
      const std::size_t parent = box_of(table.nodes[stack].caller);
      boxes[stack] = frame.is_runtime && !has_runtime ? parent : child_of(parent, &frame);
    }
    const auto add = [&](std::size_t index, std::int64_t amount) {
      FlameBox& box = tree[index];
      (side == &base ? box.base : box.candidate) += static_cast<double>(amount);
      box.width = std::max(box.base, box.candidate);
    };
    for (const auto& [stack, amount] : side->amounts) {
      add(box_of(stack) != kRoot ? box_of(stack) : child_of(kRoot, table.blame(stack)), amount);
    }
    for (const auto& [frame, amount] : side->others) add(child_of(kRoot, &frame), amount);
  }
  for (std::size_t i = tree.size() - 1; i != kRoot; --i) add_amounts(tree[tree[i].parent], tree[i]);
  return tree;
}

std::vector<FlameBox> widest_boxes(const std::vector<FlameBox>& tree,
                                   const std::function<bool(const Frame*)>& has_room) {
  std::vector<std::vector<std::size_t>> children(tree.size());
  for (std::size_t i = 1; i < tree.size(); ++i) children[tree[i].parent].push_back(i);

  // Of equals the latest comes first, which follows a stack to its end before starting the next.
  std::priority_queue<std::pair<double, std::size_t>> waiting;
  waiting.emplace(tree[kRoot].width, kRoot);
  std::vector<FlameBox> boxes;
  std::vector<std::size_t> box_of(tree.size());
  do {
    const std::size_t node = waiting.top().second;
    waiting.pop();
    box_of[node] = boxes.size();
    boxes.emplace_back(tree[node]).parent = box_of[tree[node].parent];
    for (const std::size_t child : children[node]) waiting.emplace(tree[child].width, child);
  } while (!waiting.empty() && has_room(tree[waiting.top().second].frame));

  std::map<std::size_t, std::size_t> folded_under;
  for (; !waiting.empty(); waiting.pop()) {
    const FlameBox& rest = tree[waiting.top().second];
    const auto [entry, is_new] = folded_under.try_emplace(box_of[rest.parent], boxes.size());
    if (is_new) boxes.push_back({entry->first});
    add_amounts(boxes[entry->second], rest);
    ++boxes[entry->second].folded_count;
  }
  return boxes;
}

}  // namespace peakmark
