#include <gtest/gtest.h>

#include "capture/assemble/traces.hpp"
#include "capture/watch/memory_areas.hpp"
#include "capture/watch/timeline.hpp"
#include "record/cipher.hpp"

namespace peakmark {
namespace {

Image image_of(int pid, std::int64_t start_ns, std::uint32_t flags,
               std::vector<WithText<record::Launch>> launches = {}) {
  return {.header = {.pid = pid, .parent_pid = 1, .start_ns = start_ns, .flags = flags},
          .launches = std::move(launches)};
}

TEST(Traces, AnExecContinuesAProcessAndAReusedIdDoesNot) {
  const std::vector<Image> images = {
      image_of(1, 10, 0, {{{2, 50}, "third"}, {{2, 70}, "static"}}),
      image_of(2, 20, record::kForked, {{{2, 21}, "second"}}), image_of(2, 22, record::kExited),
      image_of(2, 30, record::kForked), image_of(2, 51, record::kExited)};

  const std::vector<ProcessTrace> traces = join_traces({{1, 0}, "first"}, images, {}, {});

  std::vector<std::size_t> image_counts;
  image_counts.reserve(traces.size());
  for (const ProcessTrace& trace : traces) image_counts.push_back(trace.images.size());
  EXPECT_EQ(image_counts, (std::vector<std::size_t>{1, 2, 1, 1, 0}));
  EXPECT_EQ(traces.back().unrecorded_program, "static");
}

TEST(Cipher, GivesTheVectorOfItsDesignersPaper) {
  const record::CipherBlock block = record::speck({0x7469206564616d20, 0x6c61766975716520},
                                                  {0x0706050403020100, 0x0f0e0d0c0b0a0908});

  EXPECT_EQ(block, (record::CipherBlock{0x7860fedf5c570d18, 0xa65d985179783265}));
}

TEST(MemoryAreas, AnAreaThatGrewWhileItWasListedCountsOnce) {
  const std::vector<MemoryArea> areas = parse_memory_areas(
      "4000000-4021000 rw-p 00000000 00:00 0\n"
      "4000000-4042000 rw-p 00000000 00:00 0\n"
      "4042000-8000000 ---p 00000000 00:00 0\n");

  ASSERT_EQ(areas.size(), 1);
  EXPECT_EQ(areas[0].end, 0x4042000);
  EXPECT_EQ(areas[0].kind, MemoryArea::Kind::thread_arena);
}

TEST(Timeline, TenHoursStayBoundedAndKeepOneBriefSpike) {
  constexpr int kSamples = 360'000;
  constexpr int kSpikeAt = 123'457;
  Timeline timeline;
  for (int sample = 0; sample < kSamples; ++sample) {
    timeline.add({.seconds = sample * 0.1, .heap_bytes = sample == kSpikeAt ? 900 : 8});
  }

  const std::vector<TimelinePoint>& points = timeline.points();
  EXPECT_LE(points.size(), Timeline::kMaxPoints);
  EXPECT_GE(points.size(), Timeline::kMaxPoints / 2);
  EXPECT_EQ(std::ranges::count(points, 900, &TimelinePoint::heap_bytes), 1);
  const auto spike = std::ranges::find(points, 900, &TimelinePoint::heap_bytes);
  EXPECT_GE(spike->seconds, kSpikeAt * 0.1);
  EXPECT_LT(std::prev(spike)->seconds, kSpikeAt * 0.1);
}

}  // namespace
}  // namespace peakmark
