#include "chunk_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Declares the functions that size a context and place it in given memory. The shared library
// exports them, and they are unchanged since zstd 1.3.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace peakmark::chunks {
namespace {

/// One open chunk file, whose errors name it.
class ChunkFile {
 public:
  ChunkFile(const Array& array, std::uint64_t chunk) : array_(array) {
    if (!array.has_v2_keys) key_ = "c";
    const Index position = array.grid.chunks_over(array.grid.elements_of(chunk)).begin;
    const bool has_position = !array.is_scalar || array.has_v2_keys;
    for (std::size_t axis = 0; has_position && axis < array.grid.rank; ++axis) {
      if (!key_.empty()) key_ += array.key_separator;
      key_ += std::to_string(position[axis]);
    }
  }
  ~ChunkFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }
  ChunkFile(const ChunkFile&) = delete;
  ChunkFile& operator=(const ChunkFile&) = delete;

  /// False if there is no such file.
  bool open_to_read(int folder) {
    descriptor_ = openat(folder, key_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ < 0 && errno != ENOENT) fail_with_errno("cannot be opened");
    return descriptor_ >= 0;
  }

  [[nodiscard]] std::uint64_t size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail_with_errno("cannot be read");
    return status.st_size;
  }

  void read_all(Bytes bytes) const {
    if (!transfer_all(pread, descriptor_, bytes)) fail_with_errno("cannot be read");
  }

  void write_new(int folder, Bytes bytes) {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    descriptor_ = openat(folder, key_.c_str(), kFlags, 0666);
    if (descriptor_ < 0 && errno == ENOENT) {
      make_parents(folder);
      descriptor_ = openat(folder, key_.c_str(), kFlags, 0666);
    }
    if (descriptor_ < 0) fail_with_errno("cannot be made");
    if (!transfer_all(pwrite, descriptor_, bytes) || close(std::exchange(descriptor_, -1)) != 0) {
      fail_with_errno("cannot be written");
    }
  }

  [[noreturn]] void fail(const std::string& fault) const {
    throw std::runtime_error("The chunk " + (array_.folder / key_).string() + " " + fault + ".");
  }

 private:
  [[noreturn]] void fail_with_errno(const char* fault) const {
    const int cause = errno;
    fail(std::string(fault) + ": " + std::generic_category().message(cause));
  }

  void make_parents(int folder) const {
    for (auto end = key_.find('/'); end != std::string::npos; end = key_.find('/', end + 1)) {
      if (mkdirat(folder, key_.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST) {
        fail_with_errno("cannot be made");
      }
    }
  }

  const Array& array_;
  std::string key_;
  int descriptor_ = -1;
};

/// A workspace is a zstd context followed by this much room for the compressed chunk.
std::uint64_t compressed_room(const Grid& grid) { return ZSTD_compressBound(grid.chunk_bytes()); }

}  // namespace

ChunkStore::ChunkStore(Array array)
    : array_(std::move(array)),
      folder_descriptor_(open(array_.folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)) {
  if (folder_descriptor_ >= 0) return;
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "Cannot open " + array_.folder.string());
}

ChunkStore::~ChunkStore() { close(folder_descriptor_); }

std::uint64_t ChunkStore::read_workspace_bytes() const {
  return array_.is_zstd ? ZSTD_estimateDCtxSize() + compressed_room(grid()) : 0;
}

std::uint64_t ChunkStore::write_workspace_bytes() const {
  if (!array_.is_zstd) return 0;
  const std::uint64_t context_bytes =
      ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(kZstdLevel, grid().chunk_bytes(), 0));
  return std::max(context_bytes + compressed_room(grid()), read_workspace_bytes());
}

bool ChunkStore::read(std::uint64_t chunk, Bytes decoded, Bytes workspace) const {
  ChunkFile file(array_, chunk);
  if (!file.open_to_read(folder_descriptor_)) {
    fill(decoded);
    return false;
  }

  std::uint64_t size = file.size();
  if (array_.is_zstd) {
    if (size > compressed_room(grid())) file.fail("is damaged: it is too large for its shape");
    file.read_all(workspace.last(size));
    ZSTD_DCtx* const context = ZSTD_initStaticDCtx(workspace.data(), ZSTD_estimateDCtxSize());
    if (context == nullptr) file.fail("cannot be read: zstd refused its workspace");
    size = ZSTD_decompressDCtx(context, decoded.data(), decoded.size(), workspace.last(size).data(),
                               size);
    if (ZSTD_isError(size) != 0) file.fail(std::string("is damaged: ") + ZSTD_getErrorName(size));
  }
  if (size != decoded.size()) {
    file.fail("is damaged: it holds " + std::to_string(size) + " bytes, not " +
              std::to_string(decoded.size()));
  }
  if (!array_.is_zstd) file.read_all(decoded);
  return true;
}

void ChunkStore::write(std::uint64_t chunk, Bytes decoded, Bytes workspace) const {
  ChunkFile file(array_, chunk);
  if (!array_.is_zstd) return file.write_new(folder_descriptor_, decoded);

  const Bytes room = workspace.last(compressed_room(grid()));
  ZSTD_CCtx* const context = ZSTD_initStaticCCtx(workspace.data(), workspace.size() - room.size());
  if (context == nullptr) file.fail("cannot be made: zstd refused its workspace");
  const std::size_t size = ZSTD_compressCCtx(context, room.data(), room.size(), decoded.data(),
                                             decoded.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) file.fail(std::string("cannot be made: ") + ZSTD_getErrorName(size));
  file.write_new(folder_descriptor_, room.first(size));
}

void ChunkStore::fill(Bytes decoded) const {
  std::memset(decoded.data(), 0, decoded.size());
  const std::string& value = array_.fill_bytes;
  if (value.empty()) return;
  for (std::uint64_t offset = 0; offset < decoded.size(); offset += grid().item_bytes) {
    std::memcpy(decoded.data() + offset, value.data(), value.size());
  }
}

std::uint64_t disk_bytes_of(const Grid& grid) {
  constexpr std::uint64_t kBlockBytes = 4096;
  std::uint64_t bytes = 0;
  const bool overflows =
      __builtin_mul_overflow(grid.chunk_count(), grid.chunk_bytes() + kBlockBytes, &bytes);
  return overflows ? std::numeric_limits<std::uint64_t>::max() : bytes;
}

}  // namespace peakmark::chunks
