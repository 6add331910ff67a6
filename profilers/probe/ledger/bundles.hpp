// The modules that may have an allocator of their own, and the signs that it goes uncounted.
#pragma once

#include <array>
#include <cstdint>

#include "probe/base/lock.hpp"
#include "probe/ledger/threads.hpp"
#include "probe/linking/loaded_module.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

using BundleId = std::uint8_t;  ///< 0 for none.

/// It changes only while the loader holds its lock, and holds for a forked child too.
struct Bundle {
  struct Hooked {
    AddressRange code;      ///< From the first of the allocator's functions to the last.
    AddressRange landings;  ///< The pages of its detours.
  };

  std::uint64_t path_hash = 0;   ///< A module that is loaded again gets its old number.
  const void* module = nullptr;  ///< Its link map, which the loader frees.
  AddressRange range;            ///< Empty once it is unloaded.
  bool is_hooked = false;
  std::array<Hooked, 2> hooked{};

  [[nodiscard]] bool is_hooked_code(const void* address) const {
    return hooked[0].code.contains(address) || hooked[1].code.contains(address);
  }
};

inline constinit std::array<Bundle, 128> bundles{};
inline constinit BundleId last_bundle = 0;

[[nodiscard]] BundleId bundle_at(const void* code);

/// One process's entries for them.
class BundleLedger {
 public:
  /// Adds the entry if this process has none yet. Null if the record is full, or the module gone.
  record::Bundle* entry(BundleId id);
  void note_missed(BundleId id, std::size_t bytes);
  /// Whether its hooks have been found to miss calls.
  [[nodiscard]] bool is_bypassed(BundleId id) const;

  [[nodiscard]] bool has_reservations() const { return load(has_reservations_); }
  /// For these two, the caller holds the mappings' lock.
  void note_reserved(BundleId id, AddressRange pages);
  void before_release(BundleId id, AddressRange pages);
  /// Or exec.
  void note_exit();

  /// A child goes on filling the reservations of an allocator that is not hooked.
  void before_fork() const;
  [[nodiscard]] static bool has_inherited();
  /// For inside a recording Scope.
  void inherit(Thread& thread);

 private:
  void count_pages(BundleId id);

  Lock lock_;
  bool has_reservations_ = false;
  std::array<record::Bundle*, bundles.size()> entries_{};
  std::array<std::int64_t, bundles.size()> released_bytes_{};  ///< Since its pages were counted.
};

}  // namespace peakmark::probe
