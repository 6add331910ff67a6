#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>

namespace peakmark::output {

/// A file behind stdio's small buffer. Faults throw std::system_error with its path.
class File {
 public:
  [[nodiscard]] static File create(const std::filesystem::path& path) { return {path, "w+e"}; }
  [[nodiscard]] static File open(const std::filesystem::path& path) { return {path, "re"}; }

  void write(std::span<const std::byte> bytes);
  /// Throws if the file ends first.
  void read(std::span<std::byte> bytes);
  void seek(std::uint64_t offset);
  /// Needed after writing, since the last bytes can fail only here.
  void close();

  [[nodiscard]] int descriptor() const { return fileno(stream_.get()); }
  [[noreturn]] void fail(const char* action, int error) const;

 private:
  File(std::filesystem::path path, const char* mode);

  struct Closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Closer> stream_;
};

}  // namespace peakmark::output
