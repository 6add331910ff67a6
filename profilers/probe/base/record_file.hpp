#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "probe/base/lock.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Writes this image's record. It keeps no descriptor: the file is made sparse and long at once,
/// and later parts are mapped from the mapping before them.
class RecordFile {
 public:
  /// Returns false if there is no space even for the header, or a seccomp filter is in the way.
  bool create(const char* folder, pid_t pid);

  [[nodiscard]] record::Header& header() const { return *header_; }
  void set_flag(record::Flag flag) const { add_bits(header_->flags, flag); }
  /// Sets the flag that says what is missing without an entry of this kind.
  void note_lost(record::Kind kind) const;

  /// Brings the header's `probe_read_bytes` up to date, and returns it.
  std::int64_t report_own_reads() const;
  /// Raises the program's peak RSS to the kernel's mark, less the probe's share.
  void note_rss_mark() const;
  /// Tells the reader what is resident now, since it may be gone by the next sample.
  void note_held_memory() const;
  /// Call before pages are given back. It does nothing for a small extent.
  void note_release(const record::Extent& extent) const;
  /// Call as small blocks are freed, since many of them make a spike too.
  void note_heap_falling() const;
  /// An allocator calls this from inside a hook, so it needs no Scope.
  void note_lazy_free(std::size_t bytes) const {
    if (header_ != nullptr) add_to(header_->releases.lazy_bytes, static_cast<std::int64_t>(bytes));
  }
  /// For the time that the large extent which was just released takes to be resized.
  void note_moving(bool is_moving) const { store(header_->releases.is_moving, is_moving ? 1 : 0); }
  /// The share is exact because the probe makes its pages resident when it takes them. Call this
  /// before touching them, so that the program is never charged for them.
  void add_probe_share(std::size_t bytes) const;

  /// Returns the entry in the record. If that is full, it says so, and this returns null.
  template <class Body>
  Body* append(const Body& body, std::string_view text = {}) {
    const std::string_view bytes(reinterpret_cast<const char*>(&body), sizeof body);
    return static_cast<Body*>(append(Body::kKind, text, bytes, alignof(Body)));
  }
  void* append(record::Kind kind, std::string_view text, std::string_view body = {},
               std::size_t alignment = alignof(record::EntryHead));

 private:
  bool note_held_memory_if_due(std::int64_t time_ns) const;
  void* put_head(record::Kind kind, std::size_t body_bytes);
  bool add_segment(std::size_t least_bytes);
  void publish() { store(header_->used_bytes, mapped_bytes_ - (end_ - next_)); }

  record::Header* header_ = nullptr;
  alignas(64) Lock lock_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
  std::uint64_t mapped_bytes_ = 0;
  std::uint64_t file_bytes_ = 0;
};

extern constinit RecordFile& record_file;

}  // namespace peakmark::probe
