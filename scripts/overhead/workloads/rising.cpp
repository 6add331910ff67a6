// N threads allocate at once and free nothing until all are done, so every allocation is a new
// peak.
#include <atomic>
#include <barrier>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

struct Node {
  Node* next;
  std::uint64_t value;
};

[[gnu::noipa]] std::uint64_t rise_and_fall(long count, std::barrier<>& together) {
  together.arrive_and_wait();
  Node* head = nullptr;
  for (long i = 0; i < count; ++i) head = new Node{head, static_cast<std::uint64_t>(i)};
  together.arrive_and_wait();

  std::uint64_t sum = 0;
  while (head) {
    Node* next = head->next;
    sum += head->value;
    delete head;
    head = next;
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 8;
  const long total_blocks = argc > 2 ? std::atol(argv[2]) : 4'000'000;
  if (count < 1) return std::fputs("usage: rising [N] [BLOCKS]\n", stderr), 2;

  std::barrier<> together(count);
  std::atomic<std::uint64_t> checksum = 0;
  std::vector<std::thread> threads(count);
  for (std::thread& thread : threads) {
    thread = std::thread([&] { checksum += rise_and_fall(total_blocks / count, together); });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
