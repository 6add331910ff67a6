#include "runner/pass_inputs.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cerrno>
#include <charconv>
#include <cstring>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "base/proc_files.hpp"
#include "base/scratch_directory.hpp"

namespace peakmark {
namespace {

/// Time for the other commands of a pipeline to start.
constexpr int kFirstLookMs = 100;
/// After this, what comes from a pipe that was silent is someone typing into ssh.
constexpr std::int64_t kLateInputNs = 10 * kSecondNs;

/// A descriptor is the whole process's, and so is what is known of it.
std::map<int, Spool> spools;
std::optional<std::int64_t> silent_since_ns;

bool is_pipe(const struct stat& facts) {
  return S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode);
}

short events_of(int number, int timeout_ms) {
  pollfd waited{number, POLLIN, 0};
  poll(&waited, 1, timeout_ms);
  return waited.revents;
}

/// As in `zcat big.gz | peakmark`. The pipe of a CI runner or of sshd is no command's output.
bool is_output_of_own_pipeline(const struct stat& pipe) {
  if (!S_ISFIFO(pipe.st_mode)) return false;
  for (const int pid : all_pids()) {
    struct stat output {};
    if (pid != getpid() && getsid(pid) == getsid(0) &&
        stat(fmt::format("/proc/{}/fd/1", pid).c_str(), &output) == 0 &&
        output.st_dev == pipe.st_dev && output.st_ino == pipe.st_ino) {
      return true;
    }
  }
  return false;
}

bool is_silent(const struct stat& pipe) {
  // The second look is for a writer that has written and ended meanwhile.
  static const bool answer = events_of(STDIN_FILENO, kFirstLookMs) == 0 &&
                             !is_output_of_own_pipeline(pipe) && events_of(STDIN_FILENO, 0) == 0;
  if (answer && !silent_since_ns) silent_since_ns = now_ns();
  return answer;
}

[[noreturn]] void cannot_spool(int error_number) {
  throw InputError(fmt::format(
      "Cannot keep the piped input in {} for the next pass: {}. Set TMPDIR to a folder with room, "
      "or save the input to a file and use < FILE.",
      temporary_folder().string(), std::strerror(error_number)));
}

Spool& spool_of(int number) {
  Spool& spool = spools[number];
  if (spool.file.is_open()) return spool;
  // With no name, it is gone however peakmark ends.
  std::string name = temporary_folder() / "peakmark-input-XXXXXX";
  const int file = mkstemp(name.data());
  if (file < 0) cannot_spool(errno);
  unlink(name.c_str());
  return spool = {.source = number, .file = above_standard_streams(file)};
}

std::optional<int> descriptor_named_in(std::string_view word) {
  constexpr std::string_view kFolder = "/fd/";
  const std::size_t at = word.rfind(kFolder);
  if (at == word.npos) return std::nullopt;
  const std::string_view head = word.substr(0, at);
  int number = 0;
  const auto [end, error] = std::from_chars(word.data() + at + kFolder.size(), word.end(), number);
  const bool is_own = head.ends_with("/dev") || head.ends_with("/proc/self");
  return is_own && error == std::errc() ? std::optional(number) : std::nullopt;
}

int unread_bytes(int number) {
  int bytes = 0;
  return ioctl(number, FIONREAD, &bytes) == 0 ? bytes : 0;
}

}  // namespace

PassInputs::PassInputs(const Case& spec) {
  if (spec.launch.is_attached || spec.kind == CaseKind::scenario) return;
  add(STDIN_FILENO, false);
  for (const std::string& word : spec.launch.command) {
    const std::optional<int> number = descriptor_named_in(word);
    if (number > STDERR_FILENO && !descriptors_.contains(*number)) add(*number, true);
  }
  // As with 3< FILE. A pipe that is not named may be make's job server.
  static const std::vector<int> inherited = open_descriptors(getpid());
  for (const int number : inherited) {
    if (number > STDERR_FILENO && (fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY &&
        fcntl(number, F_GETFD) == 0) {
      positions_.emplace(number, lseek(number, 0, SEEK_CUR));
    }
  }
}

void PassInputs::add(int number, bool is_named) {
  struct stat facts {};
  const bool is_inherited = fcntl(number, F_GETFD) == 0;
  const bool is_readable = (fcntl(number, F_GETFL) & O_ACCMODE) != O_WRONLY;
  if (!is_inherited || !is_readable || fstat(number, &facts) != 0 || isatty(number) != 0) return;
  if (!is_pipe(facts)) {
    positions_[number] = lseek(number, 0, SEEK_CUR);
    descriptors_[number] = copies_.emplace_back(above_standard_streams(dup(number))).get();
  } else if (is_named || !is_silent(facts)) {
    descriptors_[number] = feeders_.emplace_back(spool_of(number)).descriptor();
  }
}

PassInputs::~PassInputs() {
  for (const auto& [number, position] : positions_) lseek(number, position, SEEK_SET);
}

void PassInputs::finish() {
  feeders_.clear();
  for (const auto& [number, spool] : spools) {
    if (spool.error_number != 0) cannot_spool(spool.error_number);
  }
  if (!silent_since_ns || now_ns() > *silent_since_ns + kLateInputNs ||
      unread_bytes(STDIN_FILENO) == 0) {
    return;
  }
  throw InputError(
      "Input came through the pipe only after the command had run without it. Save it to a file "
      "and use < FILE, or use < /dev/null if it is not for the command.");
}

bool has_standard_input() {
  struct stat facts {};
  if (fstat(STDIN_FILENO, &facts) != 0 || isatty(STDIN_FILENO) != 0) return false;
  if (!is_pipe(facts)) return S_ISREG(facts.st_mode) && unread_bytes(STDIN_FILENO) != 0;
  return !is_silent(facts) && (unread_bytes(STDIN_FILENO) != 0 || events_of(STDIN_FILENO, 0) == 0);
}

}  // namespace peakmark
