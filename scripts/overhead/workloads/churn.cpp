// Replaces small blocks of mixed sizes in a ring, from 384 distinct call stacks about 16 frames
// deep.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr unsigned kSlots = 4096;
constexpr int kLevels = 12;          // nested calls between main and the allocating function
constexpr int kBranchingLevels = 7;  // how many of them choose between two callees

struct Ring {
  unsigned char* slots[kSlots] = {};
  std::uint64_t random = 0x2545f4914f6cdd1d;
  std::uint64_t checksum = 0;

  std::uint64_t next() {
    random = random * 6364136223846793005u + 1442695040888963407u;
    return random >> 32;
  }
};

template <unsigned MaxSize>
[[gnu::noipa]] void replace_block(Ring& ring) {
  const std::uint64_t bits = ring.next();
  unsigned char*& slot = ring.slots[bits % kSlots];
  if (slot) {
    ring.checksum += slot[0];
    std::free(slot);
  }
  const std::size_t size = 5 + (bits / kSlots) % (MaxSize / 8) * 8;
  slot = static_cast<unsigned char*>(std::malloc(size));
  slot[0] = static_cast<unsigned char>(size);
}

template <int Level, int Side>
[[gnu::noipa]] void descend(Ring& ring, std::uint64_t path) {
  if constexpr (Level == 0) {
    replace_block<32>(ring);
    replace_block<128>(ring);
    replace_block<512>(ring);
  } else if constexpr (Level > kBranchingLevels) {
    descend<Level - 1, 0>(ring, path);
  } else if (path & 1) {
    descend<Level - 1, 1>(ring, path >> 1);
  } else {
    descend<Level - 1, 0>(ring, path >> 1);
  }
  ring.checksum += Level + Side;  // work after the call keeps this frame on the stack
}

}  // namespace

int main(int argc, char** argv) {
  const long rounds = argc > 1 ? std::atol(argv[1]) : 4'000'000;
  static Ring ring;
  for (long i = 0; i < rounds; ++i) descend<kLevels - 1, 0>(ring, ring.next());
  for (unsigned char* block : ring.slots) std::free(block);
  std::printf("checksum %llu\n", static_cast<unsigned long long>(ring.checksum));
}
