// resident PROCESSES MIB SECONDS: the processes hold that much in all, and half of it is shared by
// forks if there are several. The first then maps, touches and unmaps a page again and again, and
// prints the longest that this took, in microseconds, and the 99.9th percentile.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

void* hold(std::size_t bytes) {
  void* const pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) std::abort();
  // Small pages are the most to walk.
  madvise(pages, bytes, MADV_NOHUGEPAGE);
  return std::memset(pages, 1, bytes);
}

}  // namespace

int main(int count, char** words) {
  if (count != 4) return 2;
  const std::size_t processes = std::strtoul(words[1], nullptr, 10);
  const std::size_t bytes = std::strtoul(words[2], nullptr, 10) << 20;
  const std::chrono::seconds length(std::strtol(words[3], nullptr, 10));

  hold(processes > 1 ? bytes / 2 : bytes);
  for (std::size_t i = 1; i < processes; ++i) {
    if (fork() != 0) continue;
    hold(bytes / 2 / (processes - 1));
    sleep(length.count() + 2);
    _exit(0);
  }
  if (processes > 1) sleep(2);

  std::vector<double> waits;
  for (const auto end = Clock::now() + length; Clock::now() < end; usleep(200)) {
    const auto start = Clock::now();
    munmap(hold(4096), 4096);
    waits.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  while (wait(nullptr) > 0) {
  }
  std::sort(waits.begin(), waits.end());
  std::printf("%.0f %.0f\n", waits.back(), waits[waits.size() * 999 / 1000]);
}
