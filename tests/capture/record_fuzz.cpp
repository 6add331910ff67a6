// A program can write anything over its record. From the file to the Measurement, nothing may
// crash or overflow, and every index and figure must be one that the rest of peakmark can use.
#include <fstream>
#include <sstream>

#include "../fuzz/mutator.hpp"
#include "base/scratch_directory.hpp"
#include "capture/assemble/assemble.hpp"
#include "capture/launch/environment.hpp"

namespace peakmark {
namespace {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string entry(record::Kind kind, const std::string& body) {
  return bytes_of(record::EntryHead{kind, static_cast<std::uint32_t>(body.size())}) + body;
}

template <class Body>
std::string entry(const Body& body, const std::string& text = "") {
  return entry(Body::kKind, bytes_of(body) + text);
}

/// The header, and then an entry of every kind.
std::vector<std::string> sound_parts() {
  using namespace record;
  Tallies tallies{};
  tallies.of[0] = {
      .live_bytes = 40, .saved_bytes = 90, .saved_epoch = 90, .allocations = 2, .site = 1};
  SmallTallies small_tallies{};
  small_tallies.of[2].now = {.live_bytes = 30, .allocations = 1};
  std::vector<std::string> parts = {
      bytes_of(Header{}), entry(Kind::padding, "12345678"), entry(Kind::command, {"job\0--x\0", 8}),
      entry(Kind::program, "/nowhere"), entry(Kind::allocator, "/nowhere"),
      entry(Thread{.credit_bytes = 10, .allocations = 2, .allocated_bytes = 90}),
      entry(Module{.build_id_bytes = 1}, "/nowhere"), entry(Place{.offset = 64, .module = 1}),
      entry(Place{.offset = 96, .module = 1}), entry(ThreadName{{"worker"}}),
      // A site of that thread's heap under both places, and one of device memory under the first.
      entry(Stacks{8}, {"\6\0\2\1\2\3\1\0", 8}),
      entry(SiteTotals{{{{.site = 1, .published_bytes = 40, .highest_bytes = 90}}}}),
      entry(tallies), entry(small_tallies), entry(record::Lifetime{1, 40, 90, 1, 2, 3, 3, 90}),
      entry(LoopThread{1, 1, 5, 9, 40, 90}),
      entry(LoopTally{.thread = 1, .tally = {.live_bytes = 40, .allocations = 2, .site = 1}}),
      entry(Extents{.of = {{{4096, 40, 1}}}}),
      entry(Failure{.site = 1, .count = 1, .holders = {{{{1, 40}}}}}),
      entry(record::Phase{.open_count = 1}, "the name"),
      entry(PhaseHolders{.phase = 1, .holders = {{{{1, 40}}}}}),
      entry(Span{.phase = 1, .start = {.time_ns = 5, .has_statistics = 1}}),
      entry(Device{.runtime = 1, .peak_bytes = 30, .allocations = 1}, "a device"),
      entry(Launch{.pid = 8, .time_ns = 6}, "/a/child"),
      entry(Signal{.time_ns = 7, .pid = 8, .number = 9})};
  Header header{.magic = kMagic, .pid = 7, .device_allocations = 1};
  for (const std::string& part : parts) header.used_bytes += part.size();
  header.levels[Memory::heap] = {.held_bytes = 50, .phase_peak_bytes = 90, .peak_bytes = 90};
  header.levels[Memory::device] = {.held_bytes = 30, .phase_peak_bytes = 30, .peak_bytes = 30};
  header.residency.record_bytes = static_cast<std::int64_t>(header.used_bytes);
  parts[0] = bytes_of(header);
  return parts;
}

std::string joined(const std::vector<std::string>& parts) {
  std::string bytes;
  for (const std::string& part : parts) bytes += part;
  return bytes;
}

/// As the images of one process, in this order.
Measurement measurement_of(const std::vector<std::string>& files) {
  const ScratchDirectory folder(record_parent_folder());
  RecordFolder live(folder.path(), "");
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::ofstream(folder.path() / ("7-" + std::to_string(i + 1))) << files[i];
  }
  live.refresh(100);
  for (const auto& [id, record] : live.live()) {
    const LiveBlocks blocks = record.read_blocks(true).value_or(LiveBlocks());
    for (const record::Extent& extent : blocks.extents)
      EXPECT_LT(extent.site, blocks.heap_bytes.size());
  }
  live.pack_ended();
  Recorded records = live.read_all(100, {});
  const CaptureOptions options{.command = {"/nowhere"}, .probe = ProbeMode::stacks};
  const std::vector<spawn::Report> ended{{.pid = 7, .peak_rss_bytes = 1000}};
  const Samples samples;
  const std::set<int> passed_on;
  const Evidence evidence{options, ended[0], ended, records, samples, passed_on, INT64_MAX};
  Measurement measurement;
  add_kernel_metrics(evidence, measurement);
  add_probe_metrics(evidence, std::move(records.calls), measurement);
  note_killed_children(evidence, measurement.profile);
  return measurement;
}

void expect_no_negative(const Metrics& metrics) {
  for (const auto& [name, value] : metrics) EXPECT_GE(value.value_or(0), 0) << name;
}

void expect_usable(const Measurement& measurement) {
  const Profile& profile = measurement.profile;
  const auto expect_stack = [&](StackId id) {
    EXPECT_TRUE(id == kNoStack || id < profile.stacks.nodes.size()) << id;
  };
  expect_no_negative(measurement.metrics);
  for (const Phase& phase : measurement.phases) expect_no_negative(phase.metrics);
  for (const PhaseSpan& span : profile.phase_spans) EXPECT_LE(span.start_seconds, span.end_seconds);
  for (const PhasePeak& peak : profile.phase_peaks) {
    EXPECT_GE(peak.unlisted_bytes(), 0);
    for (const Holder& holder : peak.holders) expect_stack(holder.stack);
  }
  for (const Process& process : profile.processes) {
    expect_no_negative(process.metrics);
    for (const Site& site : process.sites) {
      expect_stack(site.stack);
      EXPECT_TRUE(0 <= site.bytes_at_peak && site.bytes_at_peak <= site.highest_bytes);
      const Lifetime time = site.lifetime.value_or(Lifetime{0, 0, 1, 1});
      EXPECT_TRUE(time.first_tick <= time.peak_tick && time.peak_tick < time.fall_tick &&
                  time.fall_tick <= time.end_tick);
    }
    for (const FailedAllocation& failure : process.failed_allocations) {
      expect_stack(failure.stack);
      for (const Holder& holder : failure.holders) expect_stack(holder.stack);
    }
  }
}

TEST(RecordReader, GivesTheMetricsOfASoundRecord) {
  const Measurement measurement = measurement_of({joined(sound_parts())});

  const std::vector<Process>& processes = measurement.profile.processes;
  EXPECT_EQ(value_of(processes.at(0).metrics, metric::kLeaked), 40);
  EXPECT_EQ(processes.at(0).sites.at(0).bytes_at_peak, 30);
  EXPECT_EQ(processes.at(0).sites.at(1).bytes_at_peak, 90);
  EXPECT_TRUE(processes.at(0).sites.at(1).lifetime);
  EXPECT_EQ(processes.at(0).sites.at(1).thread, "worker");
  EXPECT_EQ(processes.at(0).devices.at(0).name, "a device");
  EXPECT_EQ(processes.at(1).command.at(0), "/a/child");
  EXPECT_EQ(processes.at(1).killed_by, 9);
  EXPECT_EQ(measurement.phases.at(0).name, "the name");
}

TEST(RecordReader, BelievesNoTruncatedRecord) {
  const std::string whole = joined(sound_parts());
  for (std::size_t length = 0; length < whole.size(); ++length) {
    std::istringstream file(whole.substr(0, length));
    const std::optional<Image> image = read_image(file);
    ASSERT_TRUE(!image || image->is_damaged) << length;
  }
}

TEST(RecordFuzz, AnyRecordGivesAUsableMeasurement) {
  const std::vector<std::string> sound = sound_parts();
  const int count = fuzz::rounds(1000);
  fuzz::Mutator mutator;
  int refused = 0;
  for (int round = 0; round < count && !HasFailure(); ++round) {
    SCOPED_TRACE("round " + std::to_string(round));
    std::vector<std::string> parts = sound;
    // By entry and near its start, since the long ones are mostly unused slots.
    do {
      const auto bytes = std::as_writable_bytes(std::span(parts[mutator.below(parts.size())]));
      mutator.damage(bytes.first(std::min<std::size_t>(bytes.size(), 64U << mutator.below(5))));
    } while (mutator.below(2) == 0);

    const Measurement measurement =
        measurement_of(std::vector<std::string>(1 + mutator.below(5), joined(parts)));

    expect_usable(measurement);
    if (!measurement.profile.processes.at(0).unmeasured_reason.empty()) ++refused;
  }
  // Otherwise the damage does not reach both sides of the reader's checks.
  EXPECT_GT(refused, count / 10);
  EXPECT_LT(refused, count - count / 10);
}

}  // namespace
}  // namespace peakmark
