#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "probe/base/entry_index.hpp"

namespace peakmark::probe {

/// Named parts of a run. Every span of a phase adds to one entry, so a loop cannot fill the record.
class PhaseLog {
 public:
  void begin(std::string_view name);
  void end(std::string_view name);

 private:
  static constexpr std::uint32_t kMostPhases = 256;

  /// Gives every open phase the peaks since the last mark. Returns the live heap.
  std::int64_t close_interval();
  /// Call before a phase's peak of that memory is raised to the level's.
  void list_holders(std::uint32_t phase, Memory memory);

  Lock lock_;
  EntryIndex<record::Phase, kMostPhases> phases_;
  std::array<record::Span*, kMostPhases + 1> open_spans_{};
  int span_count_ = 0;
  PerMemory<GrowingArray<record::PhaseHolders*>> holders_{};  ///< By the phase's number.
};

}  // namespace peakmark::probe
