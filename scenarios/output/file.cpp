#include "file.hpp"

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

namespace peakmark::output {

File::File(std::filesystem::path path, const char* mode)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), mode)) {
  if (stream_ == nullptr) fail("open", errno);
}

void File::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    fail("write", errno);
  }
}

void File::read(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fread(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) {
    fail("read", std::feof(stream_.get()) != 0 ? ENODATA : errno);
  }
}

void File::seek(std::uint64_t offset) {
  if (fseeko(stream_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail("read", errno);
}

void File::close() {
  if (std::fclose(stream_.release()) != 0) fail("write", errno);
}

void File::fail(const char* action, int error) const {
  throw std::system_error(error, std::generic_category(),
                          std::string("Cannot ") + action + " " + path_.string());
}

}  // namespace peakmark::output
