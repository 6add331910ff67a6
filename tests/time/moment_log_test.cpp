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

  EXPECT_LE(timelapse.seconds.size(), MomentLog::kMostMoments + 2);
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
             {{MadeUpJob::kImage, 1, Memory::heap, sample == 5000 ? 900 : sample % 7},
              {MadeUpJob::kImage, 2, Memory::device, sample == 5001 ? 90'000 : 0}}});
  }

  std::map<Memory, std::int64_t> highest;
  for (const SiteMoment& moment : log.changes()) {
    for (const HeldBytes& row : moment.rows)
      highest[row.memory] = std::max(highest[row.memory], row.bytes);
  }
  EXPECT_EQ(highest[Memory::heap], 900);
  EXPECT_EQ(highest[Memory::device], 90'000);
}

TEST(MomentLog, RoundingKeepsEachTotalAndLosesLittleOfAnySite) {
  std::mt19937 chance(2);
  MadeUpJob job(2000);
  std::map<std::uint32_t, double> held;
  std::map<double, std::map<std::uint32_t, double>> truth;
  double peak_bytes = 0;
  for (int sample = 1; sample <= 400; ++sample) {
    for (int change = 0; change < 600; ++change) {
      const std::uint32_t site = 1 + chance() % 2000;
      held[site] = static_cast<double>(chance() % 50'000) + (site % 100 == 0 ? 2e7 : 0);
    }
    job.hold(sample * 0.02, truth[sample * 0.02] = held);
  }
  for (const auto& [site, bytes] : held) peak_bytes += 1.1 * bytes;

  const Timelapse timelapse = job.result().profile.timelapse;

  int rounded = 0;
  for (std::size_t moment = 1; moment + 1 < timelapse.seconds.size(); ++moment) {
    std::map<std::uint32_t, double>& real = truth.at(timelapse.seconds[moment]);
    double missing_bytes = 0;
    for (const auto& [site, bytes] : real) missing_bytes += bytes;
    for (const SiteTrack& track : timelapse.tracks) {
      const auto bytes = static_cast<double>(track.bytes_at(moment));
      missing_bytes -= bytes;
      if (track.stack == kNoStack) continue;
      const double lost_bytes = real[track.stack + 1] - bytes;
      ASSERT_TRUE(lost_bytes >= 0 && lost_bytes < peak_bytes / 2000) << lost_bytes;
      rounded += static_cast<int>(lost_bytes > 0);
    }
    ASSERT_EQ(missing_bytes, 0);
  }
  EXPECT_GT(rounded, 1000);
  EXPECT_GT(timelapse.seconds.size(), 90U);
}

TEST(MomentLog, AWeekOfEverChangingSitesTakesUnderSixMebibytes) {
  constexpr std::uint32_t kSites = 200'000;
  std::mt19937 chance(3);
  MadeUpJob job(kSites);
  for (int sample = 0; sample < 1500; ++sample) {
    std::map<std::uint32_t, double> held;
    while (held.size() < 400) held[1 + chance() % kSites] = 1e9 + static_cast<double>(chance());
    job.hold(kWeekSeconds * sample / 1500, held);
  }
  const Profile profile = job.result().profile;

  std::size_t bytes = 0;
  JsonWriter json([&](std::string_view piece) { bytes += piece.size(); });
  write_json(json, profile.timelapse, profile.stacks);

  EXPECT_GT(profile.timelapse.seconds.size(), 50U);
  EXPECT_GT(bytes, 1U << 20);
  EXPECT_LT(bytes, 6U << 20);
}

}  // namespace
}  // namespace peakmark
