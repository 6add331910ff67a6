#pragma once

#include <type_traits>

#include "probe/base/growing_array.hpp"
#include "probe/base/hash_index.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

/// Writes each distinct entry of one kind to the record once, and numbers them as its reader does.
template <class Body, std::uint32_t MostCount = UINT32_MAX>
class EntryIndex {
 public:
  /// Adds the entry if its hash is new. Gives 0 if it cannot, which the record then says. The
  /// caller holds a lock.
  std::uint32_t number_of(std::uint64_t hash, const Body& body, std::string_view text = {}) {
    if (const std::uint32_t number = find(hash)) return number;
    if (count_ == MostCount || !numbers_.reserve() || (kIsKept && !entries_.reserve(count_ + 1))) {
      record_file.note_lost(Body::kKind);
      return 0;
    }
    Body* const entry = record_file.append(body, text);
    if (entry == nullptr) return 0;
    if (kIsKept) entries_.set(count_ + 1, entry);
    numbers_.insert(hash, count_ + 1);
    store(count_, count_ + 1);
    return count_;
  }

  [[nodiscard]] std::uint32_t find(std::uint64_t hash) const { return numbers_.find(hash); }
  /// Null for 0.
  Body* operator[](std::uint32_t number) const { return entries_[number]; }
  [[nodiscard]] std::uint32_t count() const { return load(count_); }

 private:
  /// Places are many, and never change.
  static constexpr bool kIsKept = !std::is_same_v<Body, record::Place>;

  GrowingArray<Body*> entries_;
  HashIndex numbers_;
  std::uint32_t count_ = 0;
};

}  // namespace peakmark::probe
