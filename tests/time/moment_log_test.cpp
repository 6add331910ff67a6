#include <gtest/gtest.h>

#include <map>
#include <random>

#include "made_up_job.hpp"
#include "model/profile_fields.hpp"

namespace peakmark {
namespace {

constexpr double kWeekSeconds = 7 * 24 * 3600;

TEST(MomentLog, AWeekKeepsEverySpikeWithItsHolderAndItsTime) {
  constexpr int kSamples = 50'000;
  std::mt19937 chance(1);
  MadeUpJob job(2);
  std::map<double, std::int64_t> spikes;
  for (int sample = 0, next_spike = 100; sample < kSamples; ++sample) {
    const double seconds = kWeekSeconds * sample / kSamples;
    double spike_bytes = 0;
    if (sample == next_spike) {
      spikes[seconds] = 2'000'000 + static_cast<std::int64_t>(chance() % 900'000'000);
      spike_bytes = static_cast<double>(spikes[seconds]);
      next_spike += 400 + static_cast<int>(chance() % 400);
    }
    job.hold(seconds, {{1, 5e7 + static_cast<double>(chance() % 1'000'000)}, {2, spike_bytes}});
  }

  const Timelapse timelapse = job.result().profile.timelapse;

  EXPECT_LE(timelapse.seconds.size(), MomentLog::kMostMoments + 1);
  std::map<double, std::int64_t> kept;
  for (const TrackStep& step : timelapse.tracks.back().steps) {
    if (step.bytes > 0) kept[timelapse.seconds[step.moment]] = step.bytes;
  }
  EXPECT_GT(spikes.size(), 70U);
  EXPECT_EQ(kept, spikes);
}

TEST(MomentLog, ASpikeOfOneKindIsKeptBesideALargerOneOfAnother) {
  MomentLog log;
  for (int sample = 0; sample < 20'000; ++sample) {
    log.add({sample * 0.02,
             {{{}, 1, Memory::heap, sample == 5000 ? 900 : sample % 7},
              {{}, 2, Memory::device, sample == 5001 ? 90'000 : 0}}});
  }

  for (const auto& [memory, bytes] : {std::pair(Memory::heap, 900), {Memory::device, 90'000}}) {
    const auto bytes_of = [kind = memory](const SiteMoment& one) { return one.total_bytes[kind]; };
    EXPECT_EQ(std::ranges::count(log.moments(), bytes, bytes_of), 1);
  }
}

TEST(MomentLog, JoiningSmallRowsKeepsTheTotalsAndTheLargeOnes) {
  std::mt19937 chance(2);
  for (int round = 0; round < 20; ++round) {
    std::vector<HeldBytes> rows;
    PerMemory<std::int64_t> totals{};
    for (std::uint32_t site = 0, count = chance() % 20'000; site < count; ++site) {
      const Memory memory = kMemories.at(chance() % 2);
      const auto bytes = static_cast<std::int64_t>(chance() % 10'000 + 1) << (site % 997 ? 0 : 14);
      rows.push_back({{static_cast<int>(chance() % 3000), 1}, site, memory, bytes});
      totals[memory] += bytes;
    }

    const SiteMoment moment(0, rows);

    PerMemory<std::int64_t> listed{};
    for (const HeldBytes& row : moment.rows) listed[row.memory] += row.bytes;
    EXPECT_EQ(listed, totals);
    EXPECT_LE(moment.rows.size(), 4100U);
    for (const HeldBytes& row : rows) {
      if (row.site == 0 || row.bytes < totals[row.memory] / 1000) continue;
      EXPECT_EQ(std::ranges::count(moment.rows, row.site, &HeldBytes::site), 1);
    }
  }
}

TEST(MomentLog, AWeekOfEverChangingSitesTakesUnderSixMebibytes) {
  constexpr std::uint32_t kSites = 200'000;
  std::mt19937 chance(3);
  MadeUpJob job(kSites);
  for (int sample = 0; sample < 1500; ++sample) {
    std::vector<std::pair<std::uint32_t, double>> held(400);
    for (auto& row : held) row = {1 + chance() % kSites, 1e9 + static_cast<double>(chance())};
    job.hold(kWeekSeconds * sample / 1500, held);
  }
  const Profile profile = job.result().profile;

  std::size_t bytes = 0;
  JsonWriter json([&](std::string_view piece) { bytes += piece.size(); });
  write_json(json, profile.timelapse, profile.stacks);

  EXPECT_GT(profile.timelapse.seconds.size(), 100U);
  EXPECT_GT(bytes, 1U << 20);
  EXPECT_LT(bytes, 6U << 20);
}

}  // namespace
}  // namespace peakmark
