#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/numbering.hpp"
#include "profile/stacks.hpp"

// Frames as the formats of stacks hold them.

namespace peakmark {

/// Stands in for the frames of a site that has none.
inline const Frame kNoStackFrame{.function = "[no stack]"};

/// The function, "load (etl.py:31)", or "libfoo.so+0x1a2b". Valid UTF-8, and never empty.
[[nodiscard]] std::string frame_name(const Frame& frame);

/// Numbers frames by what a format keeps of them, so that more of them are the same.
template <typename Key>
class KeyedFrames {
 public:
  KeyedFrames(const StackTable& table, Key (*key_of)(const Frame&))
      : table_(table), key_of_(key_of), numbers_(table.frames.size()) {}

  /// Outermost first.
  std::vector<std::size_t> of_stack(StackId stack) {
    if (stack == kNoStack) return {keys.number_of(key_of_(kNoStackFrame))};
    std::vector<std::size_t> chain;
    for (; stack != kNoStack; stack = table_.nodes[stack].caller) {
      const std::uint32_t frame = table_.nodes[stack].frame;
      if (!numbers_[frame]) numbers_[frame] = keys.number_of(key_of_(table_.frames[frame]));
      chain.push_back(*numbers_[frame]);
    }
    return {chain.rbegin(), chain.rend()};
  }

  Numbering<Key> keys;

 private:
  const StackTable& table_;
  Key (*key_of_)(const Frame&);
  std::vector<std::optional<std::size_t>> numbers_;
};

/// Regroups stacks by machine-level call, as heaptrack and pprof hold them: one address, with the
/// frames that were inlined at it.
class Calls {
 public:
  /// Innermost first. Only the last was not inlined.
  using Frames = std::vector<const Frame*>;

  struct Step {
    std::size_t call;  ///< An index into `all`.
    StackId caller;
  };

  explicit Calls(const StackTable& table) : table_(table), steps_(table.nodes.size()) {}

  /// A stack's innermost call, and the rest of it. kNoStack has one call, to a stand-in frame.
  [[nodiscard]] Step innermost(StackId stack);

  Numbering<Frames> all;  ///< The calls that innermost() has met, in that order.

 private:
  const StackTable& table_;
  std::vector<std::optional<Step>> steps_;
};

}  // namespace peakmark
