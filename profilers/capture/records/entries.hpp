// The walk through a record's entries, for both of its readers.
#pragma once

#include <cstring>
#include <istream>
#include <string>
#include <string_view>

#include "record/record.hpp"

namespace peakmark {

/// Larger than any address space, and small enough that sums of figures cannot overflow.
inline constexpr std::int64_t kMostRecordedValue = 1LL << 61;

/// Thrown for a record that the program has written over.
struct DamagedRecord {};

inline void require(bool is_sound) {
  if (!is_sound) throw DamagedRecord();
}

inline bool read_exactly(std::istream& file, void* destination, std::size_t bytes) {
  const auto count = static_cast<std::streamsize>(bytes);
  return file.rdbuf()->sgetn(static_cast<char*>(destination), count) == count;
}

template <class Body>
Body body_in(std::string_view bytes) {
  require(bytes.size() >= sizeof(Body));
  Body body;
  std::memcpy(&body, bytes.data(), sizeof body);
  return body;
}

/// Gives `visit` the kind and the body of each. `file` is just past the header.
template <class Visit>
void for_each_entry(std::istream& file, const record::Header& header, Visit visit) {
  // Only padding comes near this: the rest of a segment.
  constexpr std::uint32_t kMostBodyBytes = 64 << 10;
  std::string body;
  for (std::uint64_t at = sizeof header; at < header.used_bytes;) {
    record::EntryHead head{};
    require(read_exactly(file, &head, sizeof head) && head.body_bytes <= kMostBodyBytes);
    body.resize(head.body_bytes);
    require(read_exactly(file, body.data(), body.size()));
    visit(head.kind, std::string_view(body));
    at += sizeof head + head.body_bytes;
  }
}

}  // namespace peakmark
