// A file of constants: the 8 bytes "CONSTS01", each constant after the zeros that align it, the
// offset and size of each, and their count. Numbers have 64 bits, in the machine's byte order.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <peakmark/scenario.hpp>
#include <string>
#include <string_view>

#include "common/file.hpp"
#include "model.hpp"

namespace peakmark::constants {

inline constexpr std::string_view kMagic = "CONSTS01";

struct Entry {
  std::uint64_t offset;
  std::uint64_t size;
};

void put_zeros(std::uint64_t count, const auto& put) {
  static constexpr std::array<std::byte, 4096> kZeros{};
  for (std::uint64_t done = 0; done < count; done += kZeros.size()) {
    put(ConstBytes(kZeros).first(std::min<std::uint64_t>(count - done, kZeros.size())));
  }
}

/// Gives the file's bytes to `put`, in order.
void serialize(const Model& model, const auto& put) {
  std::uint64_t position = 0;
  const auto append = [&](ConstBytes bytes) {
    put(bytes);
    position += bytes.size();
  };
  append(std::as_bytes(std::span(kMagic)));

  std::vector<Entry> entries(model.count);
  for (std::uint64_t index = 0; index < model.count; ++index) {
    put_zeros((model.alignment - position % model.alignment) % model.alignment, append);
    entries[index] = {position, model.constant(index).size()};
    append(model.constant(index));
  }
  append(std::as_bytes(std::span(entries)));
  append(std::as_bytes(std::span(&model.count, 1)));
}

/// This process's RSS at one instant. A figure is 0 if the kernel does not give it.
struct Rss {
  double anonymous_bytes = 0;
  double file_bytes = 0;  ///< With shared memory, which is what a file on tmpfs is.
};

inline Rss rss_now() {
  const std::string status = read_text("/proc/self/status");
  const auto bytes = [&](const char* label) {
    return number_after(label, status).value_or(0) * 1024;
  };
  return {bytes("RssAnon:"), bytes("RssFile:") + bytes("RssShmem:")};
}

// Each writer returns the RSS at the moment when it held the most.

/// Appends everything to one growing buffer, and writes that.
inline Rss write_buffered(const Model& model, const fs::path& path) {
  std::vector<std::byte> buffer;
  Rss fullest;
  serialize(model, [&](ConstBytes bytes) {
    if (buffer.size() + bytes.size() > buffer.capacity()) {
      // As a vector grows by itself, with a look at the moment when it holds its bytes twice.
      std::vector<std::byte> larger;
      larger.reserve(std::max(2 * buffer.capacity(), buffer.size() + bytes.size()));
      larger.assign(buffer.begin(), buffer.end());
      fullest = rss_now();
      buffer = std::move(larger);
    }
    buffer.insert(buffer.end(), bytes.begin(), bytes.end());
  });
  write_file(path, buffer);
  return std::ranges::max(fullest, rss_now(), {}, &Rss::anonymous_bytes);
}

inline Rss write_streamed(const Model& model, const fs::path& path) {
  File file = File::create(path);
  serialize(model, [&](ConstBytes bytes) { file.write(bytes); });
  file.close();
  return rss_now();
}

/// Maps the whole file, and copies into it.
inline Rss write_mapped(const Model& model, const fs::path& path) {
  std::uint64_t size = 0;
  serialize(model, [&](ConstBytes bytes) { size += bytes.size(); });

  File file = File::create(path);
  // With a hole instead, a full disk would be a SIGBUS.
  const int error = posix_fallocate(file.descriptor(), 0, static_cast<off_t>(size));
  if (error != 0) file.fail("make room for", error);
  void* const address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) file.fail("map");

  auto* next = static_cast<std::byte*>(address);
  serialize(model, [&](ConstBytes bytes) { next = std::ranges::copy(bytes, next).out; });
  const Rss fullest = rss_now();
  munmap(address, size);
  file.close();
  return fullest;
}

/// No less than the size of the file.
inline double most_file_bytes(const Layout& layout) {
  const double overhead = static_cast<double>(layout.alignment) + sizeof(Entry);
  return layout.total() + overhead * (static_cast<double>(layout.count) + 1);
}

/// Follows the file's own offsets, and fails the case unless every byte of it is right.
inline void check_file(const Model& model, const fs::path& path) {
  const std::uint64_t table_bytes = model.count * sizeof(Entry) + sizeof(std::uint64_t);
  check(fs::file_size(path) >= kMagic.size() + table_bytes, path.string() + " is too short.");
  const std::uint64_t table_offset = fs::file_size(path) - table_bytes;
  File data = File::open(path);
  File table = File::open(path);
  table.seek(table_offset);

  const std::string fault = path.string() + " does not hold each constant at its recorded offset.";
  std::vector<std::byte> block(std::size_t{64} << 10);
  std::uint64_t position = 0;
  const auto expect = [&](ConstBytes bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += block.size()) {
      const Bytes part = Bytes(block).first(std::min(block.size(), bytes.size() - done));
      data.read(part);
      check(std::memcmp(part.data(), &bytes[done], part.size()) == 0, fault);
    }
    position += bytes.size();
  };
  expect(std::as_bytes(std::span(kMagic)));
  for (std::uint64_t index = 0; index < model.count; ++index) {
    Entry entry{};
    table.read(std::span(&entry, 1));
    check(entry.offset % model.alignment == 0 && entry.offset - position < model.alignment, fault);
    check(entry.size == model.constant(index).size(), fault);
    put_zeros(entry.offset - position, expect);
    expect(model.constant(index));
  }
  std::uint64_t count = 0;
  table.read(std::span(&count, 1));
  check(position == table_offset && count == model.count, fault);
}

}  // namespace peakmark::constants
