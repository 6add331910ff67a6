#include "probe/ledger/phases.hpp"

#include <algorithm>
#include <span>

#include "probe/base/proc_text.hpp"
#include "probe/base/residency.hpp"
#include "probe/ledger/device_ledger.hpp"
#include "probe/ledger/heap_ledger.hpp"
#include "probe/ledger/mapped_ledger.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

constexpr std::int64_t kUnknown = -1;

record::Progress progress_now() {
  const std::int64_t probe_read_bytes = record_file.report_own_reads();
  const ProcText<96> io("/proc/self/io");
  const auto if_known = [](std::int64_t time_ns) { return time_ns == 0 ? kUnknown : time_ns; };
  record::Progress now{.wall_ns = if_known(clock_ns()),
                       .cpu_ns = if_known(clock_ns(CLOCK_PROCESS_CPUTIME_ID)),
                       .read_bytes = io.number_after("rchar: ") - probe_read_bytes,
                       .written_bytes = io.number_after("wchar: "),
                       .device_allocations = load(record_file.header().device_allocations)};
  threads.for_each([&](const Thread& thread) {
    now.allocations += load(thread.counters->allocations);
    now.allocated_bytes += load(thread.counters->allocated_bytes);
  });
  return now;
}

void add_progress(record::Progress& total, const record::Progress& from,
                  const record::Progress& to) {
  using record::Progress;
  for (const auto figure :
       {&Progress::wall_ns, &Progress::cpu_ns, &Progress::read_bytes, &Progress::written_bytes,
        &Progress::allocations, &Progress::allocated_bytes, &Progress::device_allocations}) {
    const bool is_known = total.*figure >= 0 && from.*figure >= 0 && to.*figure >= 0;
    total.*figure = is_known ? total.*figure + to.*figure - from.*figure : kUnknown;
  }
}

/// Exact if the kernel's mark rose in the stretch; otherwise the most that was sampled.
std::int64_t end_rss_stretch() {
  record::Residency& residency = record_file.header().residency;
  note_rss_mark();
  const std::int64_t pages = ProcText<96>("/proc/self/statm").number_after(" ");
  const std::int64_t now =
      pages * static_cast<std::int64_t>(page_bytes()) - load(residency.probe_bytes);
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

PhaseLog::Known* PhaseLog::find(std::string_view name) {
  for (Known& known : std::span(known_.data(), count_)) {
    if (known.name == name) return &known;
  }
  return nullptr;
}

PhaseLog::Known* PhaseLog::add(std::string_view name) {
  record::Phase* const entry = count_ < known_.size()
                                   ? record_file.append<record::Phase>([](record::Phase&) {}, name)
                                   : nullptr;
  if (entry == nullptr) {
    record_file.set_flag(record::kNotesLost);
    return nullptr;
  }
  known_[count_] = {.name = {reinterpret_cast<const char*>(entry + 1), name.size()},
                    .entry = entry};
  return &known_[count_++];
}

std::int64_t PhaseLog::close_stretch() {
  const Stretch heap = heap_ledger.end_stretch();
  mapped_ledger.lock.lock();
  const Stretch mapped = end_stretch(record_file.header().mapped);
  mapped_ledger.lock.unlock();
  const DeviceLedger::Peaks gpu = device_ledger.end_stretch();
  const std::int64_t rss_bytes = end_rss_stretch();

  for (const Known& known : std::span(known_.data(), count_)) {
    record::Phase& phase = *known.entry;
    if (phase.open_count == 0) continue;
    raise_to(phase.peak_heap_bytes, heap.peak_bytes);
    raise_to(phase.heap_growth_bytes, heap.peak_bytes - phase.heap_at_start_bytes);
    raise_to(phase.peak_mapped_bytes, mapped.peak_bytes);
    raise_to(phase.peak_rss_bytes, rss_bytes);
    raise_to(phase.peak_device_bytes, gpu.device_bytes);
    raise_to(phase.peak_pinned_bytes, gpu.pinned_bytes);
    raise_to(phase.peak_managed_bytes, gpu.managed_bytes);
  }
  return heap.bytes_at_end;
}

void PhaseLog::begin(std::string_view name) {
  const Locked locked(lock_);
  Known* known = find(name);
  if (known == nullptr) known = add(name);
  if (known == nullptr) return;
  record::Phase& phase = *known->entry;
  if (phase.open_count == 0) {
    phase.heap_at_start_bytes = close_stretch();
    phase.at_start = progress_now();
    if (span_count_ < record::kMaxSpans) {
      ++span_count_;
      known->open_span = record_file.append<record::Span>(
          [&](record::Span& span) { span.phase = known - known_.data() + 1; });
      if (known->open_span != nullptr) reach(known->open_span->start, phase.at_start.wall_ns);
    }
  }
  store(phase.open_count, phase.open_count + 1);
}

void PhaseLog::end(std::string_view name) {
  const Locked locked(lock_);
  Known* const known = find(name);
  if (known == nullptr || known->entry->open_count == 0) return;
  record::Phase& phase = *known->entry;
  if (phase.open_count == 1) {
    const record::Progress now = progress_now();
    close_stretch();
    if (known->open_span != nullptr) reach(known->open_span->end, now.wall_ns);
    known->open_span = nullptr;
    add_progress(phase.total, phase.at_start, now);
  }
  store(phase.open_count, phase.open_count - 1);
}

}  // namespace peakmark::probe
