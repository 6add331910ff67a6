#include "model/recovery_folder.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <fstream>

#include "model/names.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStartFile = "start.json";

std::string recovery_prefix(const fs::path& results_file) {
  constexpr std::size_t kMostNameBytes = 200;
  return fmt::format(".{}.peakmark-", results_file.filename().string().substr(0, kMostNameBytes));
}

Descriptor open_to_lock(const fs::path& path) {
  return above_standard_streams(open(path.c_str(), O_RDWR | O_CLOEXEC));
}

}  // namespace

RecoveryFolder::RecoveryFolder(const fs::path& results_file, const fs::path& elsewhere,
                               const Results& start)
    : folder_(elsewhere.empty() ? absolute(results_file).parent_path() : elsewhere,
              recovery_prefix(results_file)) {
  // The job may ask git whether its checkout is clean.
  std::ofstream(path() / ".gitignore") << "*\n";
  write_results(path() / kStartFile, start);
  for (const fs::directory_entry& entry : fs::directory_iterator(path())) {
    std::error_code ignored;
    permissions(entry, fs::perms::owner_read | fs::perms::owner_write, ignored);
  }
  lock_ = open_to_lock(path() / kStartFile);
  flock(lock_.get(), LOCK_EX | LOCK_NB);
  const fs::path link = absolute(results_file).replace_filename(path().filename());
  if (!elsewhere.empty() && symlink(path().c_str(), link.c_str()) == 0) link_ = link;
}

RecoveryFolder::~RecoveryFolder() { unlink(link_.c_str()); }

LeftFolder RecoveryFolder::as_left() const { return {path(), path() / kStartFile, {}, true}; }

bool is_in_use(const fs::path& start_file) {
  return flock(open_to_lock(start_file).get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void LeftFolder::remove() const {
  std::error_code ignored;
  const fs::path folder = canonical(path, ignored);
  if (folder.filename() == path.filename()) remove_all(folder, ignored);
  fs::remove(path, ignored);
}

std::vector<LeftFolder> recovery_folders_of(const fs::path& results_file) {
  std::vector<LeftFolder> found;
  const std::string prefix = recovery_prefix(results_file);
  std::error_code error;
  for (fs::directory_iterator entry(
           results_file.has_parent_path() ? results_file.parent_path() : ".", error);
       entry != end(entry); entry.increment(error)) {
    if (!entry->path().filename().native().starts_with(prefix)) continue;
    const fs::path start = entry->path() / kStartFile;
    std::error_code is_unreadable;
    const fs::file_time_type time = last_write_time(start, is_unreadable);
    if (is_unreadable) continue;
    found.push_back({entry->path(), start, time, is_in_use(start)});
  }
  std::ranges::sort(found, std::greater(), &LeftFolder::start_time);
  return found;
}

std::optional<std::string> recovery_hint(const fs::path& results_file) {
  if (std::ranges::all_of(recovery_folders_of(results_file), &LeftFolder::is_in_use))
    return std::nullopt;
  return fmt::format(
      "A profile into {} was killed before it could save. Finish it with: peakmark recover {}",
      results_file.string(), shell_quoted(results_file.native()));
}

}  // namespace peakmark
