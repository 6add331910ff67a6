#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "probe/base/lock.hpp"
#include "record/record.hpp"

namespace peakmark::probe {

/// Writes this image's record. It keeps no descriptor: the file is made sparse and long at once,
/// and later parts are mapped from the mapping before them.
class RecordFile {
 public:
  /// Returns false if there is no room even for the header, or a seccomp filter is in the way.
  bool create(const char* folder, pid_t pid);

  [[nodiscard]] record::Header& header() const { return *header_; }
  void set_flag(record::Flag flag) const {
    __atomic_fetch_or(&header_->flags, flag, __ATOMIC_RELAXED);
  }

  /// Brings the header's `probe_read_bytes` up to date, and returns it.
  std::int64_t report_own_reads() const;

  /// Adds an entry, which `fill` sets up before the reader can see it. Returns null when full.
  template <class Body, class Fill>
  Body* append(Fill fill, std::string_view text = {}) {
    const Locked locked(lock_);
    auto* const body =
        static_cast<Body*>(begin_entry(Body::kKind, sizeof(Body), alignof(Body), text));
    if (body == nullptr) return nullptr;
    fill(*body);
    publish();
    return body;
  }

  bool append_text(record::Kind kind, std::string_view text);

 private:
  void* begin_entry(record::Kind kind, std::size_t bytes, std::size_t alignment,
                    std::string_view text);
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

inline constinit RecordFile record_file;

}  // namespace peakmark::probe
