// Holds one small block from each of N distinct call stacks, then frees them all.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr int kLevels = 21;  // Each level picks one of two callees: up to two million stacks.

template <int Level, int Side>
[[gnu::noipa]] void* descend(std::uint64_t path, std::uint64_t& checksum) {
  void* block = nullptr;
  if constexpr (Level == 0) {
    block = std::malloc(32);
  } else if (path & 1) {
    block = descend<Level - 1, 1>(path >> 1, checksum);
  } else {
    block = descend<Level - 1, 0>(path >> 1, checksum);
  }
  checksum += Level + Side;  // Work after the call keeps this frame on the stack.
  return block;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<void*> blocks(argc > 1 ? std::atol(argv[1]) : 100'000);
  std::uint64_t checksum = 0;
  for (std::size_t path = 0; path < blocks.size(); ++path) {
    blocks[path] = descend<kLevels, 0>(path, checksum);
  }
  for (void* block : blocks) std::free(block);
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
