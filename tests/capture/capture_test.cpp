#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <sstream>

#include "capture/assemble/lives.hpp"
#include "capture/assemble/phases.hpp"
#include "capture/assemble/sites.hpp"
#include "capture/records/call_tree.hpp"
#include "capture/watch/timeline.hpp"

namespace peakmark {
namespace {

template <class Value>
void put(std::string& bytes, const Value& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class Body>
void put_entry(std::string& bytes, const Body& body, const std::string& text = "") {
  put(bytes, record::EntryHead{Body::kKind, static_cast<std::uint32_t>(sizeof body + text.size())});
  put(bytes, body);
  bytes += text;
}

/// One entry of every kind that holds an index.
std::string sound_record() {
  std::string entries;
  put_entry(entries, record::Thread{.credit_bytes = 10, .allocations = 2, .allocated_bytes = 90});
  put_entry(entries, record::Module{}, "/nowhere");
  put_entry(entries, record::Node{.offset = 64, .module = 1});
  put_entry(entries, record::Node{.offset = 96, .module = 1, .caller = 1});
  put_entry(entries, record::Site{.node = 2});
  record::Tallies tallies{};
  tallies.of[1] = {.live_bytes = 40, .saved_bytes = 90, .saved_epoch = 90, .allocations = 2};
  put_entry(entries, tallies);
  put_entry(entries, record::Failure{.site = 1, .count = 1, .holders = {{{1, 40}}}});
  put_entry(entries, record::Phase{.open_count = 1}, "the name");
  put_entry(entries, record::Span{.phase = 1, .start = {.time_ns = 5}});
  put_entry(entries, record::Launch{.pid = 8, .time_ns = 6}, "/a/child");
  record::Header header{.magic = record::kMagic, .pid = 7};
  header.used_bytes = sizeof header + entries.size();
  header.heap = {.held_bytes = 50, .phase_peak_bytes = 90, .peak_bytes = 90};
  std::string bytes;
  put(bytes, header);
  return bytes + entries;
}

std::optional<Image> read_bytes(const std::string& bytes) {
  std::istringstream file(bytes);
  return read_image(file);
}

TEST(RecordReader, GivesTheFiguresOfASoundRecord) {
  const Image image = read_bytes(sound_record()).value();

  ASSERT_FALSE(image.is_damaged);
  EXPECT_EQ(image.live_bytes, 40);
  EXPECT_EQ(image.sites.at(1).bytes_at_peak, 90);
  EXPECT_EQ(image.phases.at(0).name, "the name");
  EXPECT_EQ(image.launches.at(0).path, "/a/child");
}

TEST(RecordReader, BelievesNoTruncatedRecord) {
  const std::string whole = sound_record();
  for (std::size_t length = 0; length < whole.size(); ++length) {
    const std::optional<Image> image = read_bytes(whole.substr(0, length));
    ASSERT_TRUE(!image || image->is_damaged) << length;
  }
}

void expect_usable(Image image) {
  CallTree calls;
  calls.absorb(image);
  const CallTree::Named named = calls.name();
  const Life life{.images = {&image}};
  const auto is_stack = [&](StackId id) { return id == kNoStack || id < named.table.nodes.size(); };
  for (const Site& site : sites_of(life, named.stack_of_node, std::nullopt)) {
    ASSERT_TRUE(is_stack(site.stack));
    ASSERT_GE(site.bytes_at_peak, 0);
    ASSERT_GE(site.highest_bytes, site.bytes_at_peak);
  }
  for (const FailedAllocation& failure : failures_of(life, named.stack_of_node)) {
    ASSERT_TRUE(is_stack(failure.stack));
    for (const Holder& holder : failure.holders) ASSERT_TRUE(is_stack(holder.stack));
  }
  Measurement measurement;
  add_phases(life, true, 0, measurement);
  for (const PhaseSpan& span : measurement.profile.phase_spans) {
    ASSERT_LE(span.start_seconds, span.end_seconds);
  }
}

TEST(RecordReader, SurvivesScribbling) {
  constexpr std::array<std::uint32_t, 8> kNasty = {0, 1, 2, 3, 17, 1U << 29, 1U << 31, UINT32_MAX};
  constexpr int kRounds = 30'000;
  std::mt19937 chance(3);
  const std::string sound = sound_record();
  int damaged = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = sound;
    for (auto left = 1 + chance() % 6; left != 0; --left) {
      const std::uint32_t word = chance() % 2 == 0 ? kNasty[chance() % kNasty.size()] : chance();
      std::memcpy(&bytes[chance() % (bytes.size() / sizeof word) * sizeof word], &word,
                  sizeof word);
    }
    if (std::optional<Image> image = read_bytes(bytes)) {
      damaged += image->is_damaged ? 1 : 0;
      ASSERT_NO_FATAL_FAILURE(expect_usable(std::move(*image))) << round;
    }
  }
  EXPECT_GT(damaged, kRounds / 10);
  EXPECT_LT(damaged, kRounds * 9 / 10);
}

Image image_of(int pid, std::int64_t start_ns, std::uint32_t flags,
               std::vector<Image::Launch> launches = {}) {
  return {.header = {.pid = pid, .parent_pid = 1, .start_ns = start_ns, .flags = flags},
          .launches = std::move(launches)};
}

TEST(Lives, AnExecContinuesAProcessAndAReusedIdDoesNot) {
  const std::vector<Image> images = {
      image_of(1, 10, 0, {{"third", 2, 50}, {"static", 2, 70}}),
      image_of(2, 20, record::kForked, {{"second", 2, 21}}), image_of(2, 22, record::kExited),
      image_of(2, 30, record::kForked), image_of(2, 51, record::kExited)};

  const std::vector<Life> lives = join_lives({"first", 1, 0}, images, {}, {});

  std::vector<std::size_t> image_counts;
  image_counts.reserve(lives.size());
  for (const Life& life : lives) image_counts.push_back(life.images.size());
  EXPECT_EQ(image_counts, (std::vector<std::size_t>{1, 2, 1, 1, 0}));
  EXPECT_EQ(lives.back().unrecorded_program, "static");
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
