// A process may not read its filters, so children try the probe's system calls, to see which kill.
#include "capture/launch/inherited_filters.hpp"

#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <system_error>
#include <vector>

#include "base/text.hpp"
#include "parsers/proc_text.hpp"
#include "record/filters.hpp"

namespace peakmark {
namespace {

/// Leaves `next` at the first call that it did not survive.
[[noreturn]] void try_calls_from(std::size_t& next) {
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // With these arguments each call fails, or does nothing.
  for (; next < record::kProbeCalls.size(); ++next) {
    syscall(record::kProbeCalls.at(next), -1L, 0L, 0L, 0L, 0L, 0L);
  }
  _exit(0);
}

std::vector<std::uint32_t> deadly_calls() {
  void* const page =
      mmap(nullptr, sizeof(std::size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  std::vector<std::uint32_t> deadly;
  for (auto& next = *static_cast<std::size_t*>(page); next < record::kProbeCalls.size(); ++next) {
    const pid_t child = fork();
    if (child == 0) try_calls_from(next);
    while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
    if (next < record::kProbeCalls.size()) deadly.push_back(record::kProbeCalls.at(next));
  }
  munmap(page, sizeof(std::size_t));
  return deadly;
}

std::string as_text(const std::vector<sock_filter>& filter) {
  std::string letters(filter.size() * record::kLettersPerInstruction, '\0');
  record::write_instructions(filter, letters.data());
  return record::kFilterStart + letters + record::kFilterEnd;
}

std::string describe_filters() {
  const std::int64_t count = seccomp_filter_count(bytes_of_file("/proc/self/status"));
  if (count == 0) return "";
  std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const std::uint32_t number : deadly_calls()) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  // One stands for all, and the rest only make the count agree with the kernel's.
  std::string text = as_text(filter);
  for (int i = 1; i < count; ++i) text += as_text({});
  return text;
}

}  // namespace

const std::string& inherited_filters() {
  static const std::string text = describe_filters();
  return text;
}

}  // namespace peakmark
