#include "probe/base/arena.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "probe/base/record_file.hpp"

namespace peakmark::probe {
namespace {

constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kFirstChunkBytes = 32 << 10;
constexpr std::size_t kHugePageBytes = 2 << 20;

std::byte* map_private(std::size_t bytes) {
  const long mapping =
      system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping < 0) return nullptr;
  // A forked child starts afresh, so it needs none of these pages.
  system_call(SYS_madvise, mapping, bytes, MADV_DONTFORK);
  return reinterpret_cast<std::byte*>(mapping);
}

/// One huge page costs far less to fault in than the small ones that it replaces.
std::byte* map_huge(std::size_t bytes) {
  std::byte* const loose = map_private(bytes + kHugePageBytes);
  if (loose == nullptr) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(loose);
  const std::size_t lead = round_up(address, kHugePageBytes) - address;
  if (lead != 0) system_call(SYS_munmap, loose, lead);
  system_call(SYS_munmap, loose + lead + bytes, kHugePageBytes - lead);
  system_call(SYS_madvise, loose + lead, bytes, MADV_HUGEPAGE);
  return loose + lead;
}

void make_resident(std::byte* start, std::size_t bytes) {
  record_file.add_probe_share(bytes);
  if (system_call(SYS_madvise, start, bytes, MADV_POPULATE_WRITE) != 0) {
    for (std::size_t at = 0; at < bytes; at += page_bytes()) {
      *static_cast<volatile std::byte*>(start + at) = std::byte{0};
    }
  }
}

}  // namespace

void Arena::add_spare(void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  Spare*& first = spares_[std::bit_width(bytes)];
  first = new (memory) Spare{.bytes = bytes, .next = first};
}

void* Arena::take_spare(std::size_t bytes) {
  for (std::size_t rank = std::bit_width(bytes); rank < spares_.size(); ++rank) {
    Spare* const found = spares_[rank];
    if (found == nullptr || found->bytes < bytes) continue;
    const Spare spare = std::exchange(*found, {});
    spares_[rank] = spare.next;
    add_spare(reinterpret_cast<std::byte*>(found) + bytes, spare.bytes - bytes);
    return found;
  }
  return nullptr;
}

void* Arena::take(std::size_t bytes) {
  bytes = round_up(bytes, kLineBytes);
  const Locked locked(lock_);
  if (void* const memory = take_spare(bytes)) return memory;

  const std::size_t usual = std::clamp(total_bytes_ / 4, kFirstChunkBytes, kHugePageBytes);
  const std::size_t chunk_bytes = round_up(std::max(usual, bytes), page_bytes());
  std::byte* const chunk =
      chunk_bytes >= kHugePageBytes ? map_huge(chunk_bytes) : map_private(chunk_bytes);
  if (chunk == nullptr) return nullptr;
  make_resident(chunk, chunk_bytes);
  total_bytes_ += chunk_bytes;
  add_spare(chunk + bytes, chunk_bytes - bytes);
  return chunk;
}

void Arena::recycle(void* memory, std::size_t bytes) {
  if (memory == nullptr) return;
  bytes = round_up(bytes, kLineBytes);
  // Whole words, so that a late reader finds each one either as it was or zero.
  for (std::uint64_t& word : std::span(static_cast<std::uint64_t*>(memory), bytes / 8)) {
    store(word, 0);
  }
  const Locked locked(lock_);
  add_spare(memory, bytes);
}

void* map_sparse(std::size_t bytes, std::size_t touched_bytes) {
  std::byte* const memory = map_private(bytes);
  if (memory == nullptr) return nullptr;
  system_call(SYS_madvise, memory, bytes, MADV_NOHUGEPAGE);
  record_file.add_probe_share(touched_bytes);
  return memory;
}

}  // namespace peakmark::probe
