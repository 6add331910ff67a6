#include "model/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <peakmark/size.hpp>

#include "base/errors.hpp"
#include "model/available_memory.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr auto kByteOrderMarks = std::to_array<std::pair<std::string_view, const char*>>({
    {"\xEF\xBB\xBF", "UTF-8"},
    {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
});

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void cannot_write(const fs::path& path, int error_number) {
  throw InputError(fmt::format("Cannot write {}: {}. Choose another place.", path.string(),
                               std::strerror(error_number)));
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

fs::path follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  cannot_write(path, ELOOP);
}

void write_and_close(File file, const fs::path& path,
                     const std::function<void(const TextSink&)>& produce) {
  produce([&](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), file.get()) != text.size()) {
      cannot_write(path, errno);
    }
  });
  if (std::fclose(file.release()) != 0) cannot_write(path, errno);
}

/// A new file beside the target, removed unless it has taken the target's place.
class Draft {
 public:
  explicit Draft(const fs::path& path) : target_(follow_links(path)) {
    struct stat existing {};
    const bool exists = stat(target_.c_str(), &existing) == 0;
    if (!exists && (errno != ENOENT || target_.empty())) cannot_write(path, errno);
    if (exists && S_ISDIR(existing.st_mode)) cannot_write(path, EISDIR);
    if (exists && access(target_.c_str(), W_OK) != 0) cannot_write(path, errno);
    for (int attempt = 0; !file_; ++attempt) {
      draft_ = target_.parent_path() / fmt::format(".peakmark-{}-{}.tmp", getpid(), attempt);
      file_.reset(std::fopen(draft_.c_str(), "wxe"));
      if (!file_ && errno != EEXIST) cannot_write(path, errno);
    }
    if (exists) fchmod(fileno(file_.get()), existing.st_mode & ACCESSPERMS);
  }
  ~Draft() {
    if (!draft_.empty()) unlink(draft_.c_str());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  void publish(const std::function<void(const TextSink&)>& produce) {
    write_and_close(std::move(file_), target_, produce);
    if (std::rename(draft_.c_str(), target_.c_str()) != 0) cannot_write(target_, errno);
    draft_.clear();
  }

 private:
  fs::path target_;
  fs::path draft_;
  File file_;
};

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const auto cannot_read = [&](std::string_view cause) {
    return InputError(fmt::format("Cannot read {}: {}.", path.string(), cause));
  };
  const auto too_large = [&] {
    return cannot_read("it is larger than the limit of " +
                       format_size(static_cast<std::int64_t>(max_bytes)));
  };
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) throw cannot_read(std::strerror(errno));

  std::string text;
  std::error_code has_no_size;
  const std::uintmax_t size = fs::file_size(path, has_no_size);
  if (!has_no_size && size > max_bytes) throw too_large();
  if (!has_no_size) {
    check_fits_in_memory(path.native(), size);
    text.reserve(size);
  }
  std::array<char, 1 << 14> piece;
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), file.get())) {
    if (text.size() + count > max_bytes) throw too_large();
    text.append(piece.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw cannot_read(std::strerror(errno));

  for (const auto& [mark, encoding] : kByteOrderMarks) {
    if (!text.starts_with(mark)) continue;
    std::optional<std::string> decoded = to_utf8(text.substr(mark.size()), encoding);
    if (!decoded) throw cannot_read(fmt::format("it is not valid {}. Save it as UTF-8", encoding));
    return std::move(*decoded);
  }
  return text;
}

void check_writable(const fs::path& path) {
  if (!is_stream(path)) {
    const Draft trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {
    cannot_write(path, errno);
  }
}

void write_atomically(const fs::path& path, const std::function<void(const TextSink&)>& produce) {
  if (!is_stream(path)) return Draft(path).publish(produce);
  File file(std::fopen(path.c_str(), "we"));
  if (!file) cannot_write(path, errno);
  write_and_close(std::move(file), path, produce);
}

}  // namespace peakmark
