#include "storage_cache.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace peakmark::dataset {
namespace {

[[noreturn]] void fail(int cause, const std::filesystem::path& folder) {
  throw std::system_error(cause, std::generic_category(),
                          "Cannot use the storage cache in " + folder.string());
}

}  // namespace

StorageCache::StorageCache(const std::filesystem::path& folder, std::uint64_t chunk_bytes,
                           std::uint64_t capacity_bytes)
    : folder_(folder), offsets_(capacity_bytes / chunk_bytes) {
  std::string name = folder / "chunks-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(errno, folder);
  unlink(name.c_str());
}

StorageCache::~StorageCache() { close(descriptor_); }

template <typename Call>
void StorageCache::transfer(const Call& call, std::uint64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = call(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail(count == 0 ? EIO : errno, folder_);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void StorageCache::read(std::uint64_t chunk, Bytes bytes, const std::function<void()>& load) {
  bool is_filled = false;
  const auto keep = [&](std::optional<std::uint64_t>& offset) {
    load();
    is_filled = true;
    if (!offset) offset = file_bytes_.fetch_add(bytes.size());
    transfer(pwrite, *offset, bytes);
  };
  const auto fetch = [&](const std::optional<std::uint64_t>& offset) {
    if (!is_filled) transfer(pread, *offset, bytes);
  };
  if (!offsets_.read(chunk, keep, fetch)) load();
}

}  // namespace peakmark::dataset
