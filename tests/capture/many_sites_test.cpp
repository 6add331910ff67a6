// What is done to very many sites at once, against the plain way of doing it.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "profile/blame_finder.hpp"
#include "profile/profile.hpp"

namespace peakmark {
namespace {

TEST(BlameFinder, AgreesWithTheTable) {
  std::mt19937 chance(1);
  const auto one_in = [&](unsigned count) { return chance() % count == 0; };
  for (int round = 0; round < 200; ++round) {
    StackTable table;
    for (std::uint32_t node = 0; node < 50; ++node) {
      table.frames.push_back({.file = "a.c",
                              .line = one_in(2) ? 1 : 0,
                              .is_runtime = one_in(2),
                              .is_library = !one_in(4),
                              .is_python = round % 4 == 0 && one_in(5)});
      const bool is_root = node == 0 || one_in(10);
      table.nodes.push_back({node, is_root ? kNoStack : static_cast<StackId>(chance() % node)});
    }

    const BlameFinder blames(table);

    for (StackId stack = 0; stack < table.nodes.size(); ++stack) {
      ASSERT_EQ(&blames.frame(stack), table.blame(stack)) << round << ' ' << stack;
    }
  }
}

TEST(MergeSameSites, LeavesTheSumOfEachInOrder) {
  using Identity = std::tuple<StackId, Memory, std::string>;
  using Sums = std::vector<std::pair<Identity, std::int64_t>>;
  std::mt19937 chance(1);
  std::vector<Site> sites(2000);
  std::map<Identity, std::int64_t> expected;
  for (Site& site : sites) {
    site.memory = kMemories.at(chance() % 2);
    site.stack = chance() % 300;
    site.thread = std::string(chance() % 3, 'x');
    site.temporary_allocations = chance() % 100;
    expected[{site.stack, site.memory, site.thread}] += *site.temporary_allocations;
  }

  merge_same_sites(sites);

  Sums merged;
  for (const Site& site : sites) {
    merged.emplace_back(Identity(site.stack, site.memory, site.thread),
                        site.temporary_allocations.value());
  }
  EXPECT_EQ(merged, Sums(expected.begin(), expected.end()));
}

}  // namespace
}  // namespace peakmark
