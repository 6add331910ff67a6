#include "capture/launch/launcher.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "base/clock.hpp"
#include "base/errors.hpp"
#include "base/installation.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kTailBytes = 16 << 10;

template <class Make>
std::array<Descriptor, 2> make_pair_of(Make make) {
  std::array<int, 2> ends{};
  if (make(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  return {above_standard_streams(ends[0]), above_standard_streams(ends[1])};
}

int start_launcher(std::vector<std::string> words, const std::array<int, 3>& inherited,
                   const CaptureOptions& options, const sigset_t& signal_mask) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  // Not posix_spawn, which would leave libc's two internal signals ignored in the command.
  const pid_t pid = fork();
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "Cannot start a process");
  if (pid != 0) return pid;
  for (const int file : inherited) fcntl(file, F_SETFD, 0);
  if (!options.is_attached) {
    // It must outlive a SIGKILL to peakmark's group, to end the command.
    setpgid(0, 0);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
  }
  for (const auto& [number, own] : options.inputs) dup2(own, number);
  sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  execv(arguments[0], arguments.data());
  const spawn::Report failure{.event = spawn::Event::cannot_start, .status = errno};
  send(inherited[0], &failure, sizeof failure, MSG_NOSIGNAL);
  _exit(127);
}

[[noreturn]] void refuse(const CaptureOptions& options, const spawn::Report& report) {
  const char* const cause = std::strerror(report.status);
  if (report.event == spawn::Event::cannot_enter) {
    throw LaunchError(
        fmt::format("Cannot enter the folder {}: {}.", options.directory.string(), cause), EACCES);
  }
  const char* const remedy = report.status == ENOENT   ? " Check its path, or its #! line."
                             : report.status == EACCES ? " Check that it is an executable file."
                                                       : "";
  throw LaunchError(fmt::format("Cannot run {}: {}.{}", options.command[0], cause, remedy),
                    report.status);
}

}  // namespace

Launcher::Launcher(const CaptureOptions& options,
                   const std::map<std::string, std::string>& variables,
                   const std::filesystem::path& record_folder, const sigset_t& signal_mask)
    : options_(options) {
  std::array<Descriptor, 2> socket = make_pair_of(
      [](int* ends) { return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends); });
  std::array<Descriptor, 2> output;
  if (!options.is_attached) {
    output = make_pair_of([](int* ends) { return pipe2(ends, O_CLOEXEC); });
    fcntl(output[0].get(), F_SETFL, O_NONBLOCK);
  }
  const std::array inherited{socket[1].get(), output[0].get(), output[1].get()};

  std::vector<std::string> words{installed_part("launcher")};
  for (const int file : inherited) words.push_back(std::to_string(file));
  words.insert(words.end(), {options.directory.string(), record_folder.string()});
  // A plain profile may be hours of someone's work.
  words.emplace_back(options.is_attached && !options.limits.any() ? "0" : "1");
  for (const auto& [name, value] : variables) words.push_back(fmt::format("{}={}", name, value));
  words.emplace_back("--");
  words.insert(words.end(), options.command.begin(), options.command.end());

  pid_ = start_launcher(std::move(words), inherited, options, signal_mask);
  socket_ = std::move(socket[0]);
  output_ = std::move(output[0]);
}

Launcher::~Launcher() {
  socket_ = Descriptor();
  if (!is_left_running_) waitpid(pid_, nullptr, 0);
}

void Launcher::wait(std::int64_t until_ns, std::array<int, 2> others) {
  std::array<pollfd, 4> waited{{{socket_.get(), POLLIN, 0},
                                {output_.get(), POLLIN, 0},
                                {others[0], POLLIN, 0},
                                {others[1], POLLIN, 0}}};
  const std::int64_t left_ns = std::max<std::int64_t>(until_ns - now_ns(), 0);
  const timespec left{.tv_sec = left_ns / kSecondNs, .tv_nsec = left_ns % kSecondNs};
  if (ppoll(waited.data(), waited.size(), &left, nullptr) <= 0) return;
  if (waited[1].revents != 0) read_output();
  if (waited[0].revents != 0) read_reports();
}

void Launcher::read_reports() {
  while (true) {
    spawn::Report report{};
    const ssize_t length = recv(socket_.get(), &report, sizeof report, MSG_DONTWAIT);
    // A reset only says that the launcher left a request unread; its reports are still there.
    if (length < 0 && errno == ECONNRESET) continue;
    if (length == 0) socket_ = Descriptor();
    if (length <= 0) return;
    if (report.event == spawn::Event::started) {
      start_ = report;
    } else if (report.event == spawn::Event::ended) {
      if (start_ && !end_ && report.pid == start_->pid) end_ = report;
      ended_.push_back(report);
    } else {
      refuse(options_, report);
    }
  }
}

void Launcher::read_output() {
  std::array<char, 64 << 10> buffer;
  const ssize_t length = read(output_.get(), buffer.data(), buffer.size());
  if (length == 0) output_ = Descriptor();
  if (length <= 0) return;
  output_tail_.append(buffer.data(), length);
  if (output_tail_.size() > 4 * kTailBytes) {
    output_tail_.erase(0, output_tail_.size() - 2 * kTailBytes);
  }
}

std::string Launcher::output_tail() {
  // A pipe can be made to hold this many reads; a daemon that keeps writing must not hold us.
  constexpr int kMostReads = 32;
  for (int i = 0; i < kMostReads && output_.is_open(); ++i) read_output();
  if (output_tail_.size() <= kTailBytes) return output_tail_;
  // The end of a line may hold a part of a secret, which could no longer be recognised.
  const std::string tail = output_tail_.substr(output_tail_.size() - kTailBytes);
  const std::size_t line_end = tail.find('\n');
  return tail.substr(line_end < kTailBytes / 2 ? line_end + 1 : kTailBytes / 2);
}

void Launcher::pass_on(int signal_number) const {
  send(socket_.get(), &signal_number, sizeof signal_number, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void Launcher::leave_running() {
  pass_on(spawn::kLeaveRunning);
  is_left_running_ = true;
}

}  // namespace peakmark
