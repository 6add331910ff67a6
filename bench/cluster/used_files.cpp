#include "cluster/used_files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "base/errors.hpp"
#include "base/program_search.hpp"
#include "cluster/digest.hpp"
#include "model/files.hpp"
#include "model/json_reader.hpp"
#include "runner/pass_inputs.hpp"
#include "suite/query.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;
using Files = std::set<fs::path>;

constexpr std::size_t kMaxListBytes = 256 << 20;
constexpr const char* kStandardInput = "/dev/stdin";
/// In place of a stamp: the case makes this file itself.
constexpr std::string_view kProduct = "made";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_elf(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

std::string digest_of_content(const fs::path& file) {
  Digest digest;
  std::ifstream stream(file, std::ios::binary);
  std::string piece(1 << 20, '\0');
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    digest({piece.data(), static_cast<std::size_t>(stream.gcount())});
  }
  return std::to_string(digest.value);
}

std::int64_t nanoseconds(const timespec& time) {
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

fs::path folder_of(const Case& spec) { return fs::current_path() / spec.launch.directory; }

/// The program, and each argument that is a file.
Files named_files(const std::vector<std::string>& command, const fs::path& folder) {
  Files files;
  if (!command.empty()) files.insert(program_file(command[0], folder).value_or(""));
  for (const std::string& word : command) {
    files.insert({folder / word, folder / word.substr(word.find('=') + 1)});
  }
  std::erase_if(files, std::not_fn(is_file));
  return files;
}

/// None unless it is a file.
Files standard_input() {
  std::error_code ignored;
  return is_file(kStandardInput) ? Files{fs::canonical(kStandardInput, ignored)} : Files();
}

Files files_of(const Case& spec) {
  Files files = standard_input();
  files.merge(named_files(spec.launch.command, folder_of(spec)));
  files.merge(named_files(spec.setup, folder_of(spec)));
  return files;
}

fs::path list_beside(fs::path results_file) { return results_file.replace_extension(".used"); }

/// Those that the loader would find for it now.
const Files& libraries_of(const fs::path& program, const Case& spec) {
  // A suite may have thousands of cases of one program.
  static std::map<std::string, Files> known;
  const CaptureOptions& launch = spec.launch;
  const auto path = launch.environment.find("LD_LIBRARY_PATH");
  const auto [libraries, is_new] = known.try_emplace(
      fmt::format("{}\n{}\n{}\n{}", program.native(), stamp_of(program), launch.directory.native(),
                  path != launch.environment.end() ? path->second : ""));
  if (!is_new) return libraries->second;
  try {
    std::istringstream lines(ask({{"ldd", program}, launch.directory, launch.environment}));
    // As in "libz.so.1 => /lib/libz.so.1 (0x7f3a)".
    for (std::string line; std::getline(lines, line);) {
      const std::size_t arrow = line.find("=> ");
      const std::size_t address = line.rfind(" (");
      if (arrow == std::string::npos || address == std::string::npos) continue;
      libraries->second.insert(folder_of(spec) / line.substr(arrow + 3, address - arrow - 3));
    }
  } catch (const InputError&) {
    // It is linked statically.
  }
  return libraries->second;
}

/// Those of the files that can be run, and their libraries.
Files programs_among(const Files& files, const Case& spec) {
  Files programs;
  for (const fs::path& file : files) {
    if (execution_error(file) != 0) continue;
    programs.insert(file);
    if (is_elf(file)) programs.merge(Files(libraries_of(file, spec)));
  }
  return programs;
}

fs::path checkout_or_current_folder() {
  std::error_code ignored;
  for (fs::path folder = fs::current_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return folder;
  }
  return fs::current_path();
}

std::vector<fs::path> folders_to_watch(std::span<const Case> cases) {
  Files folders{checkout_or_current_folder(), fs::current_path()};
  const auto add_search_path = [&](std::string_view name, const std::string& value,
                                   const fs::path& start) {
    std::istringstream items(name.ends_with("PATH") ? value : "");
    for (std::string item; std::getline(items, item, ':');) folders.insert(start / item);
  };
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    add_search_path(text.substr(0, text.find('=')), text.substr(text.find('=') + 1), {});
  }
  for (const Case& spec : cases) {
    folders.insert(spec.launch.directory);
    for (const auto& [name, value] : spec.launch.environment) {
      add_search_path(name, value, spec.launch.directory);
    }
    for (const fs::path& file : files_of(spec)) folders.insert(file.parent_path());
  }
  return {folders.begin(), folders.end()};
}

}  // namespace

bool was_touched_since(const fs::path& file, const fs::path& mark) {
  struct stat marked {};
  struct stat target {};
  struct stat link {};
  stat(mark.c_str(), &marked);
  stat(file.c_str(), &target);
  lstat(file.c_str(), &link);
  return std::max(nanoseconds(target.st_ctim), nanoseconds(link.st_ctim)) >=
         nanoseconds(marked.st_mtim);
}

std::string stamp_of(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  // A library may have gigabytes, and every case uses it.
  static std::map<std::tuple<dev_t, ino_t, std::int64_t>, std::string> known;
  std::string& stamp = known[{status.st_dev, status.st_ino, nanoseconds(status.st_ctim)}];
  if (stamp.empty()) {
    stamp = is_elf(file) ? digest_of_content(file)
                         : fmt::format("{}@{}", status.st_size, nanoseconds(status.st_mtim));
  }
  return stamp;
}

UsedFiles::UsedFiles(std::span<const Case> cases, const fs::path& own_folder)
    : watch_(folders_to_watch(cases), own_folder) {}

void UsedFiles::save(const Case& spec, const CaseResult& result, const fs::path& results_file) {
  const fs::path list = list_beside(results_file);
  FileUses uses = watch_.take();
  std::error_code ignored;
  fs::remove(list, ignored);
  const bool is_piped = has_standard_input() && !is_file(kStandardInput);
  if (!uses.is_complete || is_piped) return;

  Files files = files_of(spec);
  for (const Process& process : result.profile.processes) {
    files.merge(named_files(process.command, folder_of(spec)));
  }
  files.merge(programs_among(files, spec));
  files.merge(uses.read);
  write_atomically(list, [&](const TextSink& sink) {
    JsonWriter json(sink);
    json.begin_object();
    for (const fs::path& file : files) {
      if (!is_file(file)) continue;
      const bool is_product =
          uses.written.contains(fs::weakly_canonical(file, ignored)) && !is_elf(file);
      json.field(file.native(), is_product ? kProduct : stamp_of(file));
    }
    json.end();
  });
  watch_.take();  // Those were peakmark's own reads.
}

bool are_used_files_unchanged(const Case& spec, const fs::path& results_file,
                              const std::optional<fs::path>& since) {
  std::map<fs::path, std::string> stamps;
  try {
    const JsonDocument document(read_file(list_beside(results_file), kMaxListBytes));
    for (const auto& [file, stamp] : document.root().members()) stamps[file] = stamp.text();
  } catch (const std::runtime_error&) {
    return false;
  }
  // A search path may now lead to another program or library.
  for (const fs::path& file : programs_among(files_of(spec), spec)) stamps.try_emplace(file);
  for (const fs::path& file : standard_input()) stamps.try_emplace(file);
  return std::ranges::all_of(stamps, [&](const auto& entry) {
    const auto& [file, stamp] = entry;
    return stamp == kProduct || stamp == stamp_of(file) ||
           (since && !was_touched_since(file, *since));
  });
}

}  // namespace peakmark
