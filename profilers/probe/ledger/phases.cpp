#include <algorithm>

#include "probe/base/files.hpp"
#include "probe/ledger/process_state.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

record::Counters counters_now() {
  using record::kUnknown;
  const std::int64_t probe_read_bytes = record_file.report_own_reads();
  const FileStart<96> io("/proc/self/io");
  const auto if_known = [](std::int64_t time_ns) { return time_ns == 0 ? kUnknown : time_ns; };
  record::Counters now{
      .wall_ns = if_known(clock_ns()),
      .cpu_ns = if_known(clock_ns(CLOCK_PROCESS_CPUTIME_ID)),
      .read_bytes = number_after("rchar:", io.text).value_or(kUnknown) - probe_read_bytes,
      .written_bytes = number_after("wchar:", io.text).value_or(kUnknown),
      .device_allocations = load(record_file.header().device_allocations)};
  process.threads.for_each([&](const Thread& thread) {
    now.allocations += load(thread.counters->allocations);
    now.allocated_bytes += load(thread.counters->allocated_bytes);
  });
  return now;
}

/// Since the last mark: exact if the kernel's mark rose, and otherwise the most that was sampled.
std::int64_t take_rss_peak() {
  record::Residency& residency = record_file.header().residency;
  record_file.note_rss_mark();
  const std::int64_t now = ResidentPages().all_bytes - load(residency.probe_bytes);
  record_file.report_own_reads();
  return std::max(exchange(residency.sampled_peak_bytes, now), now);
}

void reach(record::Mark& mark, std::int64_t time_ns) {
  using Mallctl = int(const char*, void*, std::size_t*, void*, std::size_t);
  if (auto* const mallctl = reinterpret_cast<Mallctl*>(linkage.mallctl)) {
    const int saved_errno = errno;
    std::uint64_t epoch = 1;  // Writing this refreshes the statistics.
    int failures = mallctl("epoch", nullptr, nullptr, &epoch, sizeof epoch);
    for (std::size_t i = 0; i < mark.statistics.size(); ++i) {
      std::size_t bytes = sizeof mark.statistics[i];
      failures |= mallctl(record::kJemallocStatistics[i], &mark.statistics[i], &bytes, nullptr, 0);
    }
    mark.has_statistics = failures == 0 ? 1 : 0;
    errno = saved_errno;
  }
  store(mark.time_ns, std::max<std::int64_t>(time_ns, 0));
}

}  // namespace

void PhaseLog::list_holders(std::uint32_t phase, Memory memory) {
  static constexpr record::PhaseHolders kBlank{};
  record::PhaseHolders* list = holders_[memory][phase];
  if (list == nullptr) {
    list = holders_[memory].reserve(phase) ? record_file.append(kBlank) : nullptr;
    if (list == nullptr) return;
    list->memory = memory;
    store(list->phase, phase);
    holders_[memory].set(phase, list);
  }
  // This visits every site, so a loop whose peak keeps creeping up does it ever more rarely.
  const record::Level& level = record_file.header().levels[memory];
  const std::int64_t rise = level.phase_peak_bytes - list->listed_peak_bytes;
  if (list->listings >= 64 && rise < level.phase_peak_bytes / 100) return;
  ++list->listings;
  list->listed_peak_bytes = level.phase_peak_bytes;
  list->holders = {};
  process.site_totals.for_each([&](const record::SiteTotal& total) {
    if (total.memory == memory) list->holders.offer({total.site, total.bytes_at_phase_peak(level)});
  });
  // A kill before the peak is raised leaves the listing to the reader.
  keep_order();
}

std::int64_t PhaseLog::close_interval() {
  const std::int64_t rss_bytes = take_rss_peak();
  const Locked mappings(process.mappings.lock);
  const Locked devices(process.device_lock);
  const Locked heap(process.heap.lock);
  process.heap.revoke_leases();
  PerMemory<record::Level>& levels = record_file.header().levels;
  for (std::uint32_t number = 1; number <= phases_.count(); ++number) {
    record::Phase& phase = *phases_[number];
    if (phase.open_count == 0) continue;
    for (const Memory memory : kMemories) {
      const bool is_new_peak = levels[memory].phase_peak_bytes > phase.peak_bytes[memory];
      if (is_new_peak && settings.has_stacks) list_holders(number, memory);
    }
    phase.raise_peaks(levels, rss_bytes);
  }
  for (record::Level& level : levels) restart_phase_peak(level);
  return levels[Memory::heap].held_bytes;
}

void PhaseLog::begin(std::string_view name) {
  const Locked locked(lock_);
  const std::uint32_t number = phases_.number_of(mix_text(kHashSeed, name), {}, name);
  if (number == 0) return;
  record::Phase& phase = *phases_[number];
  if (phase.open_count == 0) {
    phase.heap_at_start_bytes = close_interval();
    phase.at_start = counters_now();
    record::Span*& span = open_spans_[number];
    span = nullptr;
    if (span_count_ < record::kMaxSpans) {
      ++span_count_;
      span = record_file.append(record::Span{.phase = number});
    }
    if (span != nullptr) reach(span->start, phase.at_start.wall_ns);
  }
  store(phase.open_count, phase.open_count + 1);
}

void PhaseLog::end(std::string_view name) {
  const Locked locked(lock_);
  const std::uint32_t number = phases_.find(mix_text(kHashSeed, name));
  if (number == 0 || phases_[number]->open_count == 0) return;
  record::Phase& phase = *phases_[number];
  if (phase.open_count == 1) {
    const record::Counters now = counters_now();
    close_interval();
    if (open_spans_[number] != nullptr) reach(open_spans_[number]->end, now.wall_ns);
    phase.add_span(now);
  }
  store(phase.open_count, phase.open_count - 1);
}

}  // namespace peakmark::probe
