#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <peakmark/scenario.hpp>
#include <system_error>
#include <vector>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_unreadable(const fs::path& path) {
  throw std::system_error(errno, std::generic_category(), "Cannot read " + path.string());
}

bool is_mostly_cached(const fs::path& path, int descriptor) {
  const std::size_t bytes = fs::file_size(path);
  // Linux tells the truth only to those who may write the file.
  if (bytes == 0 || access(path.c_str(), W_OK) != 0) return false;
  void* const address = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) throw_unreadable(path);
  std::vector<unsigned char> pages((bytes - 1) / static_cast<std::size_t>(getpagesize()) + 1);
  mincore(address, bytes, pages.data());
  munmap(address, bytes);
  const auto cached = std::ranges::count_if(pages, [](unsigned char page) { return page & 1; });
  return cached * 2 > std::ssize(pages);
}

void prepare_file(const fs::path& path, bool is_cold, std::vector<char>& buffer) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"),
                                                             std::fclose);
  if (!file) throw_unreadable(path);
  const int descriptor = fileno(file.get());
  if (!is_cold) {
    while (const ssize_t count = read(descriptor, buffer.data(), buffer.size())) {
      if (count < 0) throw_unreadable(path);
    }
    return;
  }
  fdatasync(descriptor);  // The kernel drops no page that is yet to be written.
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
  if (!is_mostly_cached(path, descriptor)) return;
  skip("The page cache cannot be made cold: the file system keeps " + path.string() +
       " in memory, as tmpfs does. Put it on a disk; TMPDIR moves scratch.");
}

}  // namespace

void prepare_page_cache(const fs::path& input, bool is_cold) {
  std::vector<char> buffer(std::size_t{1} << 20);
  if (!fs::is_directory(input)) return prepare_file(input, is_cold, buffer);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(input)) {
    if (entry.is_regular_file()) prepare_file(entry.path(), is_cold, buffer);
  }
}

}  // namespace peakmark
