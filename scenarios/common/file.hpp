#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>

namespace peakmark {

namespace fs = std::filesystem;

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

/// A file behind stdio's small buffer. Faults throw std::system_error with its path.
class File {
 public:
  [[nodiscard]] static File create(const fs::path& path) { return {path, "w+e"}; }
  [[nodiscard]] static File open(const fs::path& path) { return {path, "re"}; }

  void write(const auto& elements) {
    const ConstBytes bytes = std::as_bytes(std::span(elements));
    if (std::fwrite(bytes.data(), 1, bytes.size(), stream_.get()) != bytes.size()) fail("write");
  }
  /// Throws if the file ends first.
  void read(auto&& elements) {
    const Bytes bytes = std::as_writable_bytes(std::span(elements));
    if (std::fread(bytes.data(), 1, bytes.size(), stream_.get()) == bytes.size()) return;
    fail("read", std::feof(stream_.get()) != 0 ? ENODATA : errno);
  }
  void seek(std::uint64_t offset) {
    if (fseeko(stream_.get(), static_cast<off_t>(offset), SEEK_SET) != 0) fail("read");
  }
  /// Needed after writing, since the last bytes can fail only here.
  void close() {
    if (std::fclose(stream_.release()) != 0) fail("write");
  }

  [[nodiscard]] int descriptor() const { return fileno(stream_.get()); }
  [[noreturn]] void fail(const char* action, int error = errno) const {
    throw std::system_error(error, std::generic_category(),
                            std::string("Cannot ") + action + " " + path_.string());
  }

 private:
  File(fs::path path, const char* mode)
      : path_(std::move(path)), stream_(std::fopen(path_.c_str(), mode), std::fclose) {
    if (stream_ == nullptr) fail("open");
  }

  fs::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

void write_file(const fs::path& path, const auto& elements) {
  File file = File::create(path);
  file.write(elements);
  file.close();
}

/// Empty if there is no such file.
inline std::string read_text(const fs::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

/// The number that follows `label` in the text of a file in /proc, if the kernel gives it.
inline std::optional<double> number_after(const std::string& label, const std::string& text) {
  const std::size_t start = text.find(label);
  if (start == std::string::npos) return std::nullopt;
  return std::strtod(&text[start + label.size()], nullptr);
}

/// Calls pread or pwrite until all the bytes have moved. False, with errno set, if they cannot.
template <typename Call>
[[nodiscard]] bool transfer_all(const Call& call, int descriptor, Bytes bytes, off_t offset = 0) {
  while (!bytes.empty()) {
    const ssize_t count = call(descriptor, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
    offset += count;
  }
  return true;
}

}  // namespace peakmark
