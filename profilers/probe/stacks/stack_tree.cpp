#include "probe/stacks/stack_tree.hpp"

#include <algorithm>
#include <span>

namespace peakmark::probe {
namespace {

constexpr std::size_t kMostNumberBytes = 5;
/// Too large for the program's stack.
constinit std::array<char, (StackTree::kMaxFrames + 3) * kMostNumberBytes> branch{};

char* write_leb128(std::uint32_t number, char* at) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
  *at++ = static_cast<char>(number);
  return at;
}

}  // namespace

void StackTree::begin(std::uint32_t caller) {
  if (path_[0].node != caller) kept_depth_ = 0;
  path_[0] = {.hash = mix(kHashSeed, caller), .node = caller};
  depth_ = 0;
}

std::uint32_t StackTree::place_of(std::uint64_t key) {
  const std::uint64_t key_hash = mix(kHashSeed, key);
  if (const std::uint32_t known = places_by_key_.find(key_hash)) return known;
  record::Place place{.offset = key & UINT32_MAX, .module = static_cast<std::uint32_t>(key >> 32)};
  const bool is_call = (place.module & record::kPythonFrame) == 0 && key != record::kOmittedFrames;
  if (is_call) place = modules_.place_at(key - 1);
  const std::uint32_t number =
      is_full_ ? 0 : places_.number_of(mix(mix(kHashSeed, place.module), place.offset), place);
  if (number == 0) {
    store(is_full_, true);
  } else if (places_by_key_.reserve()) {
    places_by_key_.insert(key_hash, number);
  }
  return number;
}

void StackTree::branch_off(std::uint64_t key) {
  const std::uint32_t place = place_of(key);
  path_[depth_] = {.key = key, .hash = mix(path_[depth_ - 1].hash, place), .place = place};
  kept_depth_ = depth_;
}

bool StackTree::append(std::size_t branch_bytes) {
  if (entry_ == nullptr || entry_->used_bytes > entry_bytes_ ||
      entry_bytes_ - entry_->used_bytes < branch_bytes) {
    entry_bytes_ = std::clamp<std::size_t>(2 * entry_bytes_ + branch_bytes, 512, branch.size());
    entry_ = record_file.append(record::Stacks{}, {branch.data(), entry_bytes_});
    if (entry_ == nullptr) return false;
  }
  std::copy_n(branch.data(), branch_bytes,
              reinterpret_cast<char*>(entry_ + 1) + entry_->used_bytes);
  store(entry_->used_bytes, entry_->used_bytes + branch_bytes);
  return true;
}

std::optional<std::uint32_t> StackTree::write(std::optional<record::SiteUse> use) {
  if (is_full_) return std::nullopt;
  std::size_t known = depth_;
  for (; known > 0; --known) {
    Frame& frame = path_[known];
    if (frame.node == 0) frame.node = nodes_.find(frame.hash);
    if (frame.node != 0) break;
  }
  if (known == depth_ && !use) return path_[depth_].node;

  const std::span added = std::span(path_).subspan(known + 1, depth_ - known);
  char* end = write_leb128(use ? use->number() : 0, branch.data());
  end = write_leb128(node_count_ - path_[known].node, end);
  end = write_leb128(added.size(), end);
  for (const Frame& frame : added) end = write_leb128(frame.place, end);
  if (!append(end - branch.data())) {
    store(is_full_, true);
    return std::nullopt;
  }
  for (Frame& frame : added) {
    frame.node = ++node_count_;
    nodes_.insert(frame.hash, frame.node);
  }
  return path_[depth_].node;
}

bool StackTree::forget_unloaded_code() {
  if (!modules_.forget_if_any_unloaded()) return false;
  places_by_key_.clear();
  kept_depth_ = 0;
  return true;
}

}  // namespace peakmark::probe
