#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "profile/profile.hpp"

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
  [[nodiscard]] StackTable take_table() { return std::move(table_); }

 private:
  [[nodiscard]] const std::string& string_at(std::uint64_t number) const;
  std::uint32_t index_of(const Frame& frame);

  // Entry 0 of each stands for none.
  std::vector<std::string> strings_{""};
  std::vector<std::vector<std::uint32_t>> addresses_{1};  ///< Frames, outermost first.
  std::vector<StackId> traces_{kNoStack};

  StackTable table_;
  std::map<std::tuple<std::string, std::string, int, std::string, bool>, std::uint32_t>
      frame_indices_;
  std::unordered_map<std::uint64_t, StackId> node_indices_;
};

}  // namespace peakmark
