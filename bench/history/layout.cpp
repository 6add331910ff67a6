#include "history/layout.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>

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

void write_all(const Descriptor& file, std::string_view text, const fs::path& path) {
  while (!text.empty()) {
    const ssize_t count = write(file.get(), text.data(), text.size());
    if (count < 0) cannot_write(path, errno);
    text.remove_prefix(static_cast<std::size_t>(count));
  }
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
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) cannot_write(path, errno);
  try {
    produce([&](std::string_view text) { write_all(file, text, path); });
    if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
      cannot_write(path, errno);
    }
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  // Some file systems cannot flush a folder, and the file is whole either way.
  const Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open()) fsync(folder.get());
}

}  // namespace peakmark
