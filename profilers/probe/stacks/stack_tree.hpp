#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "probe/base/entry_index.hpp"
#include "probe/base/hash_cache.hpp"
#include "probe/stacks/modules.hpp"

namespace peakmark::probe {

/// Writes stacks to the record as a tree, in which each takes only the frames that are new. It is
/// given one stack at a time, outermost frame first, and looks up only those that differ from the
/// last one's. The caller holds a lock.
class StackTree {
 public:
  /// All of a native stack and a Python one, and the marks among them.
  static constexpr std::size_t kMaxFrames = 1300;

  /// `caller` is the node that the stack goes on from, or 0.
  void begin(std::uint32_t caller);
  /// A wrong unwind table may give any word.
  void add_call(std::uintptr_t return_address) { add(return_address & INT64_MAX); }
  /// For a Python frame.
  void add_line(record::Place line) { add(std::uint64_t{line.module} << 32 | line.offset); }

  /// It stays the same wherever the modules are loaded.
  [[nodiscard]] std::uint64_t hash() const { return path_[depth_].hash; }
  /// Gives the stack's node, and adds a site there if there is a `use`. Gives nothing once the
  /// record is full.
  std::optional<std::uint32_t> write(std::optional<record::SiteUse> use);
  [[nodiscard]] bool is_full() const { return load(is_full_); }

  /// Returns whether a module has been unloaded.
  bool forget_unloaded_code();

 private:
  struct Frame {
    std::uint64_t key;   ///< A return address, or else a Python line, which has the top bit.
    std::uint64_t hash;  ///< Of the places from the outermost to this one.
    std::uint32_t place;
    std::uint32_t node;  ///< 0 until it is known.
  };

  void add(std::uint64_t key) {
    if (++depth_ > kept_depth_ || path_[depth_].key != key) branch_off(key);
  }
  void branch_off(std::uint64_t key);
  std::uint32_t place_of(std::uint64_t key);
  bool append(std::size_t branch_bytes);

  ModuleList modules_;
  EntryIndex<record::Place> places_;
  HashIndex places_by_key_;
  /// A node that it has dropped is written again, and the reader finds the two to be the same.
  HashCache nodes_;
  std::uint32_t node_count_ = 0;
  record::Stacks* entry_ = nullptr;
  std::size_t entry_bytes_ = 0;
  bool is_full_ = false;
  std::size_t depth_ = 0;
  std::size_t kept_depth_ = 0;                ///< How much of the path is an earlier stack's.
  std::array<Frame, kMaxFrames + 1> path_{};  ///< After one for the caller.
};

}  // namespace peakmark::probe
