#include "suite/query.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/errors.hpp"
#include "base/program_search.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxAnswerBytes = 64 << 20;
constexpr std::size_t kShownErrorBytes = 1000;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
  std::string received;

  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw InputError(fmt::format("Cannot make a pipe: {}.", std::strerror(errno)));
    }
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  void receive() {
    std::array<char, 1 << 14> piece;
    const ssize_t count = read(reader.get(), piece.data(), piece.size());
    if (count > 0) received.append(piece.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR)) reader = Descriptor();
  }
};

LaunchError cannot_run(const std::string& program, int error_number) {
  const bool is_in_path = program.find('/') == std::string::npos;
  return {fmt::format("Cannot run '{}': {}.{}", program, std::strerror(error_number),
                      error_number == ENOENT && is_in_path
                          ? " It is looked up in PATH; write ./ before a file in this folder."
                          : ""),
          error_number};
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// For a child that shares peakmark's memory. It returns only if it fails, with the error's number.
int become(const Query& query, char* const* words, char* const* environment, const Pipe& output,
           const Pipe& errors) {
  const auto inherit_as = [](int from, int to) {
    return dup2(from, to) == to && fcntl(to, F_SETFD, 0) == 0;
  };
  if (inherit_as(output.writer.get(), STDOUT_FILENO) &&
      inherit_as(errors.writer.get(), STDERR_FILENO) &&
      inherit_as(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) &&
      (query.directory.empty() || chdir(query.directory.c_str()) == 0) &&
      (!query.ignores_terminal_signals || setpgid(0, 0) == 0)) {
    execvpe(words[0], words, environment);
  }
  return errno;
}

pid_t start(const Query& query, Pipe& output, Pipe& errors) {
  std::vector<std::string> arguments = query.command;
  std::vector<std::string> variables;
  for (const auto& [name, value] : query.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!query.hidden_prefix.empty() && name.starts_with(query.hidden_prefix)) continue;
    if (!query.environment.contains(name)) variables.emplace_back(*entry);
  }

  const std::vector<char*> words = pointers_to(arguments);
  const std::vector<char*> environment = pointers_to(variables);
  // Not posix_spawn, which cannot change the folder before glibc 2.29.
  volatile int error = 0;
  const pid_t pid = vfork();
  if (pid == 0) {
    error = become(query, words.data(), environment.data(), output, errors);
    _exit(EXIT_FAILURE);
  }
  if (pid < 0) throw cannot_run(arguments[0], errno);
  if (error != 0) {
    waitpid(pid, nullptr, 0);
    throw cannot_run(arguments[0], error);
  }
  output.writer = Descriptor();
  errors.writer = Descriptor();
  return pid;
}

/// Reads until the program ends. Gives what went wrong, or nothing.
std::string wait_for_answer(pid_t pid, Pipe& output, Pipe& errors, const Query& query) {
  const double timeout_seconds = query.timeout_seconds;
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(timeout_seconds);
  int status = 0;
  bool has_ended = false;
  while (true) {
    // Its children may keep the pipes open, so its own end is what counts.
    has_ended = has_ended || waitpid(pid, &status, WNOHANG) != 0;
    std::array<pollfd, 2> watched = {
        {{output.reader.get(), POLLIN, 0}, {errors.reader.get(), POLLIN, 0}}};
    const bool is_closed = !output.reader.is_open() && !errors.reader.is_open();
    const timespec pause{0, has_ended ? 0 : is_closed ? 100'000 : 20'000'000};
    if (ppoll(watched.data(), watched.size(), &pause, nullptr) == 0 && has_ended) break;
    if (watched[0].revents != 0) output.receive();
    if (watched[1].revents != 0) errors.receive();

    const bool is_endless = output.received.size() + errors.received.size() > kMaxAnswerBytes;
    if (!is_endless && Clock::now() < deadline) continue;
    if (!has_ended) {
      kill(pid, SIGKILL);
      waitpid(pid, &status, 0);
    }
    return is_endless ? "printed without end" : fmt::format("took over {} s", timeout_seconds);
  }
  if (WIFSIGNALED(status)) return fmt::format("was killed ({})", strsignal(WTERMSIG(status)));
  return status == 0 || query.takes_any_exit_code
             ? ""
             : fmt::format("exited with {}", WEXITSTATUS(status));
}

}  // namespace

std::string ask(const Query& query) {
  Pipe output;
  Pipe errors;
  const pid_t pid = start(query, output, errors);
  const std::string fault = wait_for_answer(pid, output, errors, query);
  if (fault.empty()) return std::move(output.received);

  std::string_view said = errors.received;
  said = said.substr(0, said.find_last_not_of('\n') + 1);
  if (said.size() > kShownErrorBytes) said.remove_prefix(said.size() - kShownErrorBytes);
  throw InputError(fmt::format("`{}` {}{}{}", fmt::join(query.command, " "), fault,
                               said.empty() ? "." : ":\n", said));
}

void check_executable(const std::string& program, const std::filesystem::path& directory) {
  const std::optional<std::filesystem::path> file = program_file(program, directory);
  if (const int error = file ? execution_error(*file) : ENOENT) throw cannot_run(program, error);
}

}  // namespace peakmark
