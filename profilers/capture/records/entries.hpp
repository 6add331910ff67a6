// The walk through a record's entries, for both of its readers.
#pragma once

#include <algorithm>
#include <cstring>
#include <istream>
#include <string>
#include <string_view>
#include <utility>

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
  require(header.used_bytes >= sizeof header);
  std::uint64_t unread_bytes = header.used_bytes - sizeof header;
  std::string buffer;
  std::string_view rest;
  // Most entries take a few words, so the file is read in large pieces.
  const auto take = [&](std::size_t bytes) {
    if (rest.size() < bytes) {
      const std::size_t kept = rest.size();
      const std::size_t count = std::min<std::uint64_t>(unread_bytes, kMostBodyBytes);
      buffer.erase(0, buffer.size() - kept).resize(kept + count);
      require(bytes <= buffer.size() && read_exactly(file, &buffer[kept], count));
      unread_bytes -= count;
      rest = buffer;
    }
    return std::exchange(rest, rest.substr(bytes)).substr(0, bytes);
  };
  while (!rest.empty() || unread_bytes != 0) {
    const auto head = body_in<record::EntryHead>(take(sizeof(record::EntryHead)));
    require(head.body_bytes <= kMostBodyBytes);
    visit(head.kind, take(head.body_bytes));
  }
}

}  // namespace peakmark
