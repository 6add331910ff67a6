#pragma once

#include <optional>
#include <vector>

#include "formats/numbering.hpp"
#include "profile/profile.hpp"

namespace peakmark {

/// Regroups stacks by machine-level call, as heaptrack and pprof hold them: one address, with the
/// frames that were inlined at it.
class Calls {
 public:
  /// Innermost first. Only the last was not inlined.
  using Frames = std::vector<const Frame*>;

  struct Step {
    std::size_t call;  ///< An index into all().
    StackId caller;
  };

  explicit Calls(const StackTable& table) : table_(table), steps_(table.nodes.size()) {}

  /// A stack's innermost call, and the rest of it. kNoStack has one call, to a stand-in frame.
  [[nodiscard]] Step innermost(StackId stack);

  /// The calls that innermost() has met, in that order.
  [[nodiscard]] const Numbering<Frames>& all() const { return calls_; }

 private:
  const StackTable& table_;
  std::vector<std::optional<Step>> steps_;
  Numbering<Frames> calls_;
};

}  // namespace peakmark
