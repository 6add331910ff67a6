#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <peakmark/scenario.hpp>
#include <system_error>
#include <vector>

namespace peakmark {
namespace {

namespace fs = std::filesystem;

class InputFile {
 public:
  explicit InputFile(const fs::path& path)
      : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
  }
  ~InputFile() { close(descriptor_); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  void read_through(std::vector<char>& buffer) const {
    ssize_t count = 0;
    while ((count = read(descriptor_, buffer.data(), buffer.size())) > 0) {
    }
    if (count < 0) fail();
  }

  void evict() const {
    fdatasync(descriptor_);  // The kernel drops no page that is yet to be written.
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  }

  [[nodiscard]] bool is_mostly_cached() const {
    const std::size_t bytes = fs::file_size(path_);
    // Linux tells the truth only to those who may write the file.
    if (bytes == 0 || access(path_.c_str(), W_OK) != 0) return false;
    void* const address = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (address == MAP_FAILED) fail();
    std::vector<unsigned char> pages((bytes - 1) / static_cast<std::size_t>(getpagesize()) + 1);
    mincore(address, bytes, pages.data());
    munmap(address, bytes);
    const auto cached = std::ranges::count_if(pages, [](unsigned char page) { return page & 1; });
    return cached * 2 > std::ssize(pages);
  }

 private:
  [[noreturn]] void fail() const {
    throw std::system_error(errno, std::generic_category(), "Cannot read " + path_.string());
  }

  fs::path path_;
  int descriptor_;
};

}  // namespace

void prepare_page_cache(const fs::path& input, bool is_cold) {
  std::vector<char> buffer(std::size_t{1} << 20);
  const auto prepare = [&](const fs::path& path) {
    const InputFile file(path);
    if (!is_cold) return file.read_through(buffer);
    file.evict();
    if (file.is_mostly_cached()) {
      skip("The page cache cannot be made cold: the file system keeps " + path.string() +
           " in memory, as tmpfs does. Put it on a disk; TMPDIR moves scratch.");
    }
  };
  if (!fs::is_directory(input)) return prepare(input);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(input)) {
    if (entry.is_regular_file()) prepare(entry.path());
  }
}

}  // namespace peakmark
