// N threads replace small blocks in private rings and hand one block in 16 to a neighbour to free.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

constexpr unsigned kSlots = 4096;
constexpr unsigned kMailboxSlots = 1024;
constexpr int kLevels = 12;
constexpr int kBranchingLevels = 7;

struct alignas(64) Worker {
  unsigned char* slots[kSlots] = {};
  std::uint64_t random = 0;
  std::uint64_t checksum = 0;
  unsigned sent = 0;
  Worker* neighbour = nullptr;
  alignas(64) std::atomic<unsigned char*> mailbox[kMailboxSlots] = {};

  std::uint64_t next() {
    random = random * 6364136223846793005u + 1442695040888963407u;
    return random >> 32;
  }
};

// Posts a block to the neighbour and frees one that arrived, so that nobody ever waits.
void hand_over(Worker& worker, unsigned char* block) {
  const unsigned position = worker.sent++ % kMailboxSlots;
  std::free(worker.mailbox[position].exchange(nullptr));
  std::free(worker.neighbour->mailbox[position].exchange(block));
}

template <unsigned MaxSize>
[[gnu::noipa]] void replace_block(Worker& worker) {
  const std::uint64_t bits = worker.next();
  unsigned char*& slot = worker.slots[bits % kSlots];
  if (slot) {
    worker.checksum += slot[0];
    if (bits >> 28 == 0)
      hand_over(worker, slot);
    else
      std::free(slot);
  }
  const std::size_t size = 5 + (bits / kSlots) % (MaxSize / 8) * 8;
  slot = static_cast<unsigned char*>(std::malloc(size));
  slot[0] = static_cast<unsigned char>(size);
}

template <int Level, int Side>
[[gnu::noipa]] void descend(Worker& worker, std::uint64_t path) {
  if constexpr (Level == 0) {
    replace_block<32>(worker);
    replace_block<128>(worker);
    replace_block<512>(worker);
  } else if constexpr (Level > kBranchingLevels) {
    descend<Level - 1, 0>(worker, path);
  } else if (path & 1) {
    descend<Level - 1, 1>(worker, path >> 1);
  } else {
    descend<Level - 1, 0>(worker, path >> 1);
  }
  worker.checksum += Level + Side;  // work after the call keeps this frame on the stack
}

}  // namespace

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 2;
  const long total_rounds = argc > 2 ? std::atol(argv[2]) : 4'000'000;
  if (count < 1) return std::fputs("usage: threads [N] [ROUNDS]\n", stderr), 2;

  std::vector<Worker> workers(count);
  std::vector<std::thread> threads;
  for (int i = 0; i < count; ++i) {
    Worker& worker = workers[i];
    worker.random = 0x9e3779b97f4a7c15u * (i + 1);
    worker.neighbour = &workers[(i + 1) % count];
    threads.emplace_back([&worker, rounds = total_rounds / count] {
      for (long round = 0; round < rounds; ++round) descend<kLevels - 1, 0>(worker, worker.next());
    });
  }
  for (std::thread& thread : threads) thread.join();

  std::uint64_t checksum = 0;
  for (Worker& worker : workers) {
    checksum += worker.checksum;
    for (unsigned char* block : worker.slots) std::free(block);
    for (auto& block : worker.mailbox) std::free(block.load());
  }
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
