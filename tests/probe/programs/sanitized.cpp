// Four threads each hold 4 MiB at once. With an argument, the program then has a bug to be caught.
#include <barrier>
#include <thread>
#include <vector>

namespace {

constexpr int kThreads = 4;
char* volatile seen = nullptr;

}  // namespace

int main(int count, char** /*words*/) {
  std::barrier all_hold(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      std::vector<char> block(4 << 20);
      all_hold.arrive_and_wait();
      if (count > 1) seen = block.data();
    });
  }
  threads.clear();
  return count > 1 ? *seen : 0;
}
