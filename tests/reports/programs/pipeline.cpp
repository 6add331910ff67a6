// pipeline COPY_MIB [child]: peaks with a table of 24 MiB and a copy, and leaks 1 MiB.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <peakmark/phase.hpp>
#include <vector>

namespace {

constexpr std::size_t kMib = 1 << 20;
constexpr useconds_t kPause = 30'000;

std::vector<char> load_table() {
  const peakmark::Phase phase("load");
  std::vector<char> table(24 * kMib, 't');
  usleep(kPause);
  return table;
}

void encode(std::size_t mib) {
  const std::vector<char> copy(mib * kMib, 'c');
  usleep(kPause);
}

void save(std::size_t mib) {
  const peakmark::Phase phase("save");
  encode(mib);
}

void churn() {
  for (int i = 0; i < 1000; ++i) const std::vector<char> scrap(100, 's');
}

void* forget() { return std::malloc(kMib); }

}  // namespace

int main(int argc, char** argv) {
  if (argc > 2 && fork() == 0) {
    execl("/bin/sleep", "sleep", "0.01", nullptr);
    _exit(1);
  }
  wait(nullptr);
  const std::vector<char> table = load_table();
  save(std::strtoul(argv[1], nullptr, 10));
  churn();
  usleep(kPause);
  return forget() == nullptr ? 1 : 0;
}
