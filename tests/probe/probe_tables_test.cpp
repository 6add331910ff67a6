#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "probe/base/arena.hpp"
#include "probe/base/hash_index.hpp"
#include "probe/base/record_file.hpp"

namespace peakmark::probe {

constinit RecordFile own_record;
constinit Arena own_arena;
constinit RecordFile& record_file = own_record;
constinit Arena& arena = own_arena;

namespace {

class ProbeTables : public testing::Test {
 protected:
  /// The arena reports its growth to a record, whose mapping outlasts its file.
  void SetUp() override {
    std::string folder = testing::TempDir() + "probe-tables-XXXXXX";
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    ASSERT_TRUE(record_file.create(folder.c_str(), getpid()));
    std::filesystem::remove_all(folder);
    arena = {};
  }

  static std::int64_t probe_bytes() { return record_file.header().residency.probe_bytes; }
  static std::uint64_t hash_of(std::uint32_t value) { return mix(kHashSeed, value); }
};

bool is_all(std::span<unsigned char> block, unsigned char fill) {
  return std::ranges::all_of(block, [fill](unsigned char byte) { return byte == fill; });
}

TEST_F(ProbeTables, BlocksAreZeroAlignedAndApartWhateverWasRecycled) {
  std::mt19937 random(1);
  std::vector<std::span<unsigned char>> live;
  for (int step = 0; step < 3000; ++step) {
    if (!live.empty() && random() % 5 < 2) {
      std::swap(live[random() % live.size()], live.back());
      ASSERT_TRUE(is_all(live.back(), 0xa5));
      arena.recycle(live.back().data(), live.back().size());
      live.pop_back();
      continue;
    }
    const std::size_t bytes = 1 + random() % (2U << random() % 17);
    const std::span block(static_cast<unsigned char*>(arena.take(bytes)), bytes);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block.data()) % 64, 0);
    ASSERT_TRUE(is_all(block, 0));
    std::ranges::fill(block, 0xa5);
    live.push_back(block);
  }
  for (const auto block : live) ASSERT_TRUE(is_all(block, 0xa5));
}

TEST_F(ProbeTables, ARecycledTableServesLaterBlocksWithNoNewMemory) {
  arena.recycle(arena.take(1 << 20), 1 << 20);
  const std::int64_t before = probe_bytes();

  for (int leaf = 0; leaf < 128; ++leaf) ASSERT_NE(arena.take(8 << 10), nullptr);

  EXPECT_EQ(probe_bytes(), before);
}

TEST_F(ProbeTables, AReaderNeverFindsAWrongValueWhileTheIndexGrows) {
  constexpr std::uint32_t kCount = 200'000;
  HashIndex index;
  std::atomic<bool> is_growing = true;
  std::uint32_t wrong = 0;
  std::thread reader([&] {
    for (std::uint32_t value = 1; is_growing; value = value % kCount + 1) {
      const std::uint32_t found = index.find(hash_of(value));
      if (found != 0 && found != value) ++wrong;
    }
  });

  for (std::uint32_t value = 1; value <= kCount && index.reserve(); ++value) {
    index.insert(hash_of(value), value);
    std::fill_n(static_cast<unsigned char*>(arena.take(64)), 64, 0xa5);
  }
  is_growing = false;
  reader.join();

  EXPECT_EQ(wrong, 0);
  for (std::uint32_t value = 1; value <= kCount; ++value) {
    ASSERT_EQ(index.find(hash_of(value)), value);
  }
  EXPECT_EQ(index.find(hash_of(kCount + 1)), 0);
}

}  // namespace
}  // namespace peakmark::probe
