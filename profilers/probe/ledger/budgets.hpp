#pragma once

#include <cstdint>

#include "probe/base/settings.hpp"
#include "probe/base/shared_word.hpp"

namespace peakmark::probe {

/// Enforces the limits, and does nothing for memory that has none. It counts apart from the ledgers
/// because a request must be admitted before it is made, but may set a peak only once it succeeds.
class Budgets {
 public:
  [[nodiscard]] bool admit(Memory memory, std::uint64_t bytes) {
    while (settings.has_limit(memory) && bytes != 0) {
      const std::int64_t before = load(admitted_bytes_[memory]);
      const std::int64_t left = settings.limit_bytes[memory] - before;
      if (left < 0 || bytes > static_cast<std::uint64_t>(left)) return false;
      if (replace_if(admitted_bytes_[memory], before, before + static_cast<std::int64_t>(bytes))) {
        break;
      }
    }
    return true;
  }

  /// For a block that the program has already been given.
  void force(Memory memory, std::uint64_t bytes) {
    if (settings.has_limit(memory))
      add_to(admitted_bytes_[memory], static_cast<std::int64_t>(bytes));
  }
  void give_back(Memory memory, std::uint64_t bytes) { force(memory, -bytes); }
  [[nodiscard]] std::int64_t admitted_bytes(Memory memory) const {
    return load(admitted_bytes_[memory]);
  }

 private:
  alignas(64) PerMemory<std::int64_t> admitted_bytes_{};
};

}  // namespace peakmark::probe
