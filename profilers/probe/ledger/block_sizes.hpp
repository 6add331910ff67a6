#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "probe/base/lock.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

using SiteId = std::uint32_t;

/// What the probe remembers of a live block.
struct Block {
  std::uint64_t bytes = 0;
  SiteId site = 0;
  std::uint32_t loop_owner = 0;  ///< LoopLedger keeps this one.
  bool is_temporary = false;     ///< Known only as it is freed.

  /// Tells it from another block that a second thread has since put at the same address.
  [[nodiscard]] std::uint64_t mark_at(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) +
           (((std::uint64_t{site} << 10) + bytes) << 32);
  }
};

/// Holds a small block: its size plus one, below its site.
template <bool WithSites>
class SmallCell {
 public:
  static constexpr unsigned kSizeBits = 10;
  static constexpr std::uint64_t kLimitBytes = (1U << kSizeBits) - 1;
  static_assert(record::kMaxSite >> (32 - kSizeBits) == 0);

  [[nodiscard]] bool is_empty() const { return packed_ == 0; }
  [[nodiscard]] Block block() const {
    if constexpr (!WithSites) return {.bytes = packed_ - 1U};
    return {.bytes = (packed_ & kLimitBytes) - 1, .site = SiteId{packed_} >> kSizeBits};
  }
  void set(Block block) { packed_ = (block.site << kSizeBits) + block.bytes + 1; }
  void clear() { packed_ = 0; }

 private:
  std::conditional_t<WithSites, std::uint32_t, std::uint16_t> packed_;
};

/// A shadow of the address space that gives a block's size at `free`, so that blocks need no
/// header and the allocator sees the program's own sizes.
///
/// A block has one cell, found from its address in a radix table. There are three tables, by size,
/// each with a granule no larger than its smallest block, so that two live blocks never share a
/// cell and no lock is needed. Large blocks thus cost almost nothing, touched or not.
class BlockSizes {
 public:
  /// Halves the table. Call it before the first block, if no two can start within 32 bytes.
  static void expect_wide_spacing() { small_granule_bits = 5; }

  /// What stands for the block of an allocator that was found later, whose blocks may be closer.
  /// Those in the second half of a wide granule go to a copy of the address space.
  static void* key_of_close(void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    return reinterpret_cast<void*>((address & 16) != 0 ? address | kCopyBit : address);
  }

  /// Null until a small block has been put near that address.
  template <bool WithSites>
  [[gnu::always_inline]] SmallCell<WithSites>* small_cell(const void* block) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    Region* const region = load(regions_[region_index(address)]);
    if (region == nullptr) [[unlikely]]
      return nullptr;
    auto* const leaf = static_cast<SmallCell<WithSites>*>(load(small_leaf(*region, address)));
    if (leaf == nullptr) [[unlikely]]
      return nullptr;
    return leaf + (address % (1U << kSmallLeafBits) >> small_granule_bits);
  }

  /// Returns false when out of memory.
  template <bool WithSites>
  [[gnu::always_inline]] bool put(const void* block, Block value) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    if (value.bytes >= SmallCell<WithSites>::kLimitBytes) return put_wide(address, value);
    SmallCell<WithSites>* cell = small_cell<WithSites>(block);
    if (cell == nullptr) [[unlikely]] {
      if (!add_small_leaf(address, sizeof *cell)) return false;
      cell = small_cell<WithSites>(block);
    }
    cell->set(value);
    return true;
  }

  /// Forgets a block. Gives nothing for one that a parent allocated, or that was never seen.
  template <bool WithSites>
  [[gnu::always_inline]] std::optional<Block> take(const void* block) {
    SmallCell<WithSites>* const cell = small_cell<WithSites>(block);
    if (cell == nullptr || cell->is_empty()) {
      const Block wide = take_wide(reinterpret_cast<std::uintptr_t>(block));
      return wide.bytes == 0 ? std::nullopt : std::optional(wide);
    }
    const Block small = cell->block();
    cell->clear();
    return small;
  }

  /// Whether a block of about that size is live there.
  template <bool WithSites>
  [[gnu::always_inline]] bool has(const void* block, std::size_t bytes) {
    if (bytes >= SmallCell<WithSites>::kLimitBytes) {
      return find_wide(reinterpret_cast<std::uintptr_t>(block)) != nullptr;
    }
    const SmallCell<WithSites>* const cell = small_cell<WithSites>(block);
    return cell != nullptr && !cell->is_empty();
  }

 private:
  static constexpr std::uintptr_t kCopyBit = 1ULL << 48;
  static constexpr unsigned kSmallLeafBits = 15;
  static constexpr unsigned kRegionBits = 32;
  static constexpr std::size_t kRegionCount = 2 * kCopyBit >> kRegionBits;

  struct WideCell {
    std::uint64_t bytes_and_offset;  ///< The offset in the granule tells a block from a neighbour.
    SiteId site;
    std::uint32_t extent;
  };

  template <unsigned GranuleBits>
  struct WideTable {
    static constexpr unsigned kGranuleBits = GranuleBits;
    static constexpr unsigned kLeafBits = GranuleBits + 8;
    static constexpr std::size_t kLeafCells = 1U << (kLeafBits - kGranuleBits);
    std::array<void*, 1U << (kRegionBits - kLeafBits)> leaves;

    void*& leaf(std::uint32_t address) { return leaves[address >> kLeafBits]; }
    /// Null until it has a leaf.
    WideCell* cell(std::uint32_t address) {
      auto* const cells = static_cast<WideCell*>(load(leaf(address)));
      return cells == nullptr ? nullptr : &cells[(address >> kGranuleBits) % kLeafCells];
    }
  };

  struct Region {
    /// Allocators with an 8-byte class put two blocks in a granule: the second has its own plane.
    std::array<std::array<void*, 2>, 1U << (kRegionBits - kSmallLeafBits)> small;
    WideTable<SmallCell<true>::kSizeBits> medium;
    WideTable<15> large;
  };

  static std::size_t region_index(std::uintptr_t address) {
    return (address >> kRegionBits) % kRegionCount;
  }
  static void*& small_leaf(Region& region, std::uintptr_t address) {
    return region.small[static_cast<std::uint32_t>(address) >> kSmallLeafBits][address / 8 % 2];
  }

  bool add_leaf(void*& leaf, std::size_t bytes);
  Region* region_for(std::uintptr_t address);
  bool add_small_leaf(std::uintptr_t address, std::size_t cell_bytes);
  bool put_wide(std::uintptr_t address, Block value);
  WideCell* find_wide(std::uintptr_t address);
  Block take_wide(std::uintptr_t address);
  template <class Table>
  WideCell* cell_for(Table& table, std::uintptr_t address);

  /// Static, so that it shares a page with the other words that every call reads.
  static inline constinit unsigned small_granule_bits = 4;
  Lock growth_lock_;
  alignas(64) std::array<Region*, kRegionCount> regions_{};
};

}  // namespace peakmark::probe
