#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "probe/base/lock.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Named parts of a run. Every stay in a phase adds to one entry, so a loop cannot fill the record.
class PhaseLog {
 public:
  void begin(std::string_view name);
  void end(std::string_view name);

 private:
  struct Known {
    std::string_view name;
    record::Phase* entry = nullptr;
    record::Span* open_span = nullptr;
  };

  Known* find(std::string_view name);
  Known* add(std::string_view name);
  /// Gives every open phase the peaks since the last mark. Returns the live heap.
  std::int64_t close_stretch();

  Lock lock_;
  std::array<Known, 256> known_{};
  std::size_t count_ = 0;
  int span_count_ = 0;
};

inline constinit PhaseLog phase_log;

}  // namespace peakmark::probe
