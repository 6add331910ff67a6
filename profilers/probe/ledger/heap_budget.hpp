#pragma once

#include <cstdint>

#include "probe/base/settings.hpp"
#include "probe/base/shared_word.hpp"

namespace peakmark::probe {

/// Enforces --limit-heap. It counts apart from the ledger because a request must be admitted
/// before the allocator sees it, but may set a peak only once it has succeeded.
class HeapBudget {
 public:
  [[nodiscard]] static bool is_on() { return settings.heap_limit_bytes != 0; }

  [[nodiscard]] bool admit(std::uint64_t bytes) {
    while (true) {
      const std::int64_t before = load(admitted_bytes_);
      const std::int64_t room = settings.heap_limit_bytes - before;
      if (bytes != 0 && (room < 0 || bytes > static_cast<std::uint64_t>(room))) return false;
      if (replace_if(admitted_bytes_, before, before + static_cast<std::int64_t>(bytes)))
        return true;
    }
  }

  /// For a block that the program has already been given.
  void force(std::uint64_t bytes) { add_to(admitted_bytes_, static_cast<std::int64_t>(bytes)); }
  void give_back(std::uint64_t bytes) {
    add_to(admitted_bytes_, -static_cast<std::int64_t>(bytes));
  }
  [[nodiscard]] std::int64_t admitted_bytes() const { return load(admitted_bytes_); }

 private:
  alignas(64) std::int64_t admitted_bytes_ = 0;
};

inline constinit HeapBudget heap_budget;

}  // namespace peakmark::probe
