#include "history/layout.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/descriptor.hpp"
#include "base/errors.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& path, int error_number) {
  throw InputError(fmt::format(
      "Cannot write {}: {}. The history is unharmed: mend that, and run the same command again.",
      path.string(), std::strerror(error_number)));
}

std::string plain_name(std::string name) {
  constexpr std::size_t kLongestName = 80;
  if (name.size() > kLongestName) name.resize(kLongestName);
  for (char& c : name) {
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '.') c = '_';
  }
  return name.empty() || name[0] == '.' || name[0] == '-' ? "_" + name : name;
}

bool flush_to_disk(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.is_open() && fsync(file.get()) == 0;
}

}  // namespace

fs::path suite_folder(const std::string& suite) { return plain_name(suite); }

fs::path track_folder(const TrackName& name) {
  return suite_folder(name.suite) / plain_name(name.machine);
}

fs::path file_of(const fs::path& history, const TrackName& track, std::string id,
                 std::string_view suffix) {
  return history / track_folder(track) / id.append(suffix);
}

fs::path unfinished_folder(const fs::path& history) {
  fs::path folder = history / ".unfinished";
  make_folder(folder);
  std::error_code ignored;
  if (!fs::exists(folder / ".gitignore", ignored)) {
    write_durably(folder / ".gitignore", folder, [](const TextSink& sink) { sink("*\n"); });
  }
  return folder;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) cannot_write(folder, error.value());
  if (access(folder.c_str(), W_OK) != 0) cannot_write(folder, errno);
}

void write_durably(const fs::path& path, const fs::path& drafts,
                   const std::function<void(const TextSink&)>& produce) {
  const fs::path draft = drafts / (new_id() + ".tmp");
  std::ofstream file(draft, std::ios::binary);
  produce([&](std::string_view text) { file << text; });
  file.close();
  if (!file || !flush_to_disk(draft) || rename(draft.c_str(), path.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    cannot_write(path, cause);
  }
  // Some file systems cannot flush a folder, and the file is whole either way.
  flush_to_disk(path.parent_path());
}

}  // namespace peakmark
