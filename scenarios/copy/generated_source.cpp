#include "generated_source.hpp"

#include <fstream>
#include <stdexcept>

#include "checksum.hpp"
#include "chunks/chunk_store.hpp"
#include "chunks/scramble.hpp"

namespace peakmark::copy {
namespace {

constexpr const char* kChecksumFile = "peakmark-checksum";

/// Four random bits in each byte. They depend only on the offset, not on the chunks.
void generate(std::uint64_t offset, Bytes bytes) {
  std::uint64_t bits = scramble(~(offset / 16)) >> (offset % 16 * 4);
  for (std::byte& byte : bytes) {
    byte = static_cast<std::byte>(bits & 0x0f);
    bits = ++offset % 16 == 0 ? scramble(~(offset / 16)) : bits >> 4;
  }
}

}  // namespace

Array plan_source(std::uint64_t bytes, std::uint64_t chunk_bytes, bool is_zstd) {
  return {.grid = with_chunk_bytes({.shape = {bytes}}, chunk_bytes), .is_zstd = is_zstd};
}

void generate_source(const Array& array) {
  std::filesystem::create_directory(array.folder);
  const ChunkStore store(array);
  const Buffer decoded(array.grid.chunk_bytes());
  const Buffer workspace(store.write_workspace_bytes());
  Checksum checksum;
  for (std::uint64_t chunk = 0; chunk < array.grid.chunk_count(); ++chunk) {
    const Box box = array.grid.elements_of(chunk);
    const Bytes inside = decoded.bytes().first(box.end[0] - box.begin[0]);
    generate(box.begin[0], inside);
    store.fill(decoded.bytes().subspan(inside.size()));
    checksum.add(box.begin[0], inside);
    store.write(chunk, decoded.bytes(), workspace.bytes());
  }
  write_metadata(array);

  std::ofstream file(array.folder / kChecksumFile);
  file << checksum.text() << '\n';
  file.close();
  if (!file) throw std::runtime_error("Cannot write in " + array.folder.string() + ".");
}

std::string recorded_checksum(const Array& array) {
  std::string text;
  if (std::ifstream(array.folder / kChecksumFile) >> text) return text;
  throw std::runtime_error("The input " + array.folder.string() + " has lost its checksum.");
}

}  // namespace peakmark::copy
