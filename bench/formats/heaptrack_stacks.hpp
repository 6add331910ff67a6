#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/numbering.hpp"
#include "profile/stacks.hpp"

namespace peakmark {

/// Turns a trace's strings, addresses and traces into a StackTable. Traces with the same frames
/// become one stack. Every method throws DamagedContent for a number that is not yet defined.
class HeaptrackStacks {
 public:
  void add_string(std::string_view text) { strings_.emplace_back(text); }
  /// The numbers of an `i` record.
  void add_address(std::span<const std::uint64_t> numbers);
  void add_trace(std::uint64_t address, std::uint64_t caller);

  [[nodiscard]] StackId stack_of(std::uint64_t trace) const;
  [[nodiscard]] StackTable table() const;

 private:
  // Entry 0 of each stands for none.
  std::vector<std::string> strings_{""};
  std::vector<std::vector<std::uint32_t>> addresses_{1};  ///< Frames, outermost first.
  std::vector<StackId> traces_{kNoStack};
  Numbering<Frame> frames_;
  Numbering<std::pair<std::uint32_t, StackId>> nodes_;
};

}  // namespace peakmark
