#include "constant_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <peakmark/scenario.hpp>
#include <string>
#include <string_view>

#include "output/file.hpp"

namespace peakmark::constants {
namespace {

namespace fs = std::filesystem;
using output::File;
using Bytes = std::span<const std::byte>;

constexpr std::string_view kMagic = "CONSTS01";
constexpr std::array<std::byte, 4096> kZeros{};

struct Entry {
  std::uint64_t offset;
  std::uint64_t size;
};

template <typename Value>
Bytes bytes_of(const Value& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// Gives the file's bytes to `put`, in order.
template <typename Put>
void serialize(const Model& model, std::uint64_t alignment, const Put& put) {
  std::uint64_t position = 0;
  const auto append = [&](Bytes bytes) {
    put(bytes);
    position += bytes.size();
  };
  append(std::as_bytes(std::span(kMagic)));

  std::vector<Entry> entries(model.count());
  for (std::uint64_t index = 0; index < model.count(); ++index) {
    const std::uint64_t padding = (alignment - position % alignment) % alignment;
    for (std::uint64_t done = 0; done < padding; done += kZeros.size()) {
      append(Bytes(kZeros).first(std::min<std::uint64_t>(padding - done, kZeros.size())));
    }
    entries[index] = {position, model.constant(index).size()};
    append(model.constant(index));
  }
  append(std::as_bytes(std::span(entries)));
  append(bytes_of(model.count()));
}

/// Reads as many bytes as `expected` has, a block at a time, and compares.
bool continues_with(File& file, Bytes expected, std::vector<std::byte>& block) {
  while (!expected.empty()) {
    const std::size_t size = std::min(block.size(), expected.size());
    file.read(std::span(block).first(size));
    if (std::memcmp(block.data(), expected.data(), size) != 0) return false;
    expected = expected.subspan(size);
  }
  return true;
}

}  // namespace

Residency write_buffered(const Model& model, std::uint64_t alignment, const fs::path& path) {
  std::vector<std::byte> buffer;
  Residency fullest;
  serialize(model, alignment, [&](Bytes bytes) {
    if (buffer.size() + bytes.size() > buffer.capacity()) {
      // As a vector grows by itself, with a look at the moment when it holds its bytes twice.
      std::vector<std::byte> larger;
      larger.reserve(std::max(2 * buffer.capacity(), buffer.size() + bytes.size()));
      larger.assign(buffer.begin(), buffer.end());
      fullest = residency_now();
      buffer = std::move(larger);
    }
    buffer.insert(buffer.end(), bytes.begin(), bytes.end());
  });
  File file = File::create(path);
  file.write(buffer);
  file.close();
  return std::ranges::max(fullest, residency_now(), {}, &Residency::anonymous_bytes);
}

Residency write_streamed(const Model& model, std::uint64_t alignment, const fs::path& path) {
  File file = File::create(path);
  serialize(model, alignment, [&](Bytes bytes) { file.write(bytes); });
  file.close();
  return residency_now();
}

Residency write_mapped(const Model& model, std::uint64_t alignment, const fs::path& path) {
  std::uint64_t size = 0;
  serialize(model, alignment, [&](Bytes bytes) { size += bytes.size(); });

  File file = File::create(path);
  // With a hole instead, a full disk would be a SIGBUS.
  const int error = posix_fallocate(file.descriptor(), 0, static_cast<off_t>(size));
  if (error != 0) file.fail("make room for", error);
  void* const address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (address == MAP_FAILED) file.fail("map", errno);

  auto* next = static_cast<std::byte*>(address);
  serialize(model, alignment, [&](Bytes bytes) { next = std::ranges::copy(bytes, next).out; });
  const Residency fullest = residency_now();
  munmap(address, size);
  file.close();
  return fullest;
}

double most_file_bytes(const Sizes& sizes, std::uint64_t alignment) {
  const double overhead = static_cast<double>(alignment) + sizeof(Entry);
  return sizes.total() + overhead * (static_cast<double>(sizes.count) + 1);
}

void check_file(const Model& model, std::uint64_t alignment, const fs::path& path) {
  const std::uint64_t table_bytes = model.count() * sizeof(Entry) + sizeof(std::uint64_t);
  check(fs::file_size(path) >= kMagic.size() + table_bytes, path.string() + " is too short.");
  const std::uint64_t table_offset = fs::file_size(path) - table_bytes;
  File data = File::open(path);
  File table = File::open(path);
  table.seek(table_offset);

  std::vector<std::byte> block(std::size_t{64} << 10);
  bool is_right = continues_with(data, std::as_bytes(std::span(kMagic)), block);
  std::uint64_t position = kMagic.size();
  for (std::uint64_t index = 0; is_right && index < model.count(); ++index) {
    Entry entry{};
    table.read(std::as_writable_bytes(std::span(&entry, 1)));
    is_right = entry.offset % alignment == 0 && entry.offset - position < alignment &&
               entry.size == model.constant(index).size();
    while (is_right && position < entry.offset) {
      const std::uint64_t size = std::min<std::uint64_t>(entry.offset - position, kZeros.size());
      is_right = continues_with(data, Bytes(kZeros).first(size), block);
      position += size;
    }
    is_right = is_right && continues_with(data, model.constant(index), block);
    position += entry.size;
  }
  check(
      is_right && position == table_offset && continues_with(table, bytes_of(model.count()), block),
      path.string() + " does not hold each constant at its recorded offset.");
}

}  // namespace peakmark::constants
