// A profile has no events, so this makes up the fewest that give heaptrack the same figures: each
// site takes its bytes at the peak, then goes from those to its leaked bytes. Empty blocks make up
// its count of allocations.

#include "formats/heaptrack.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/summary.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

/// Each is a line of the trace, and heaptrack reads some millions of lines a second.
constexpr double kMostAllocations = 10'000'000;

long long whole(double value) { return std::llround(std::clamp(value, 0.0, 0x1p53)); }

/// The power of ten by which all counts are divided.
double count_divisor(const Selection& selection) {
  double total = 0;
  for (const Site& site : selection.sites) {
    total += static_cast<double>(amount_of(site, Measure::allocations));
  }
  double divisor = 1;
  while (total / divisor > kMostAllocations) divisor *= 10;
  return divisor;
}

class TraceWriter {
 public:
  TraceWriter(const Selection& selection, const TextSink& sink)
      : selection_(selection),
        sink_(sink),
        divisor_(count_divisor(selection)),
        calls_(selection.stacks),
        traces_(selection.stacks.nodes.size()) {}

  void write() {
    write_header();
    // heaptrack counts every release of block 0 as temporary.
    define_block(0, 0);
    for (const Site& site : selection_.sites) rise_to_peak(site);
    if (const auto seconds = median(values_of(selection_.only_case(), metric::kWall))) {
      record("c {:x}", whole(*seconds * 1000));
    }
    for (const std::size_t block : freed_after_peak_) record("- {:x}", block);
    for (const std::size_t block : taken_after_peak_) record("+ {:x}", block);
    record("# strings: {}", strings_.size());
    record("{} {}", heaptrack::kLastComment, calls_.all.size());
  }

 private:
  template <typename... Values>
  void record(fmt::format_string<Values...> pattern, Values&&... values) {
    sink_(fmt::format(pattern, std::forward<Values>(values)...) + '\n');
  }

  void write_header() {
    const Memory memory = selection_.memory;
    const std::string command = fmt::format("{}", fmt::join(selection_.command(), " "));
    const Machine& machine = selection_.runs[0].results->machine;
    const std::int64_t page_bytes = machine.page_bytes > 0 ? machine.page_bytes : 4096;
    record("v 10400 {:x}", heaptrack::kFormatVersion);
    record("X {}{}{}{}]", printable(command), heaptrack::kSummaryRemark,
           memory == Memory::heap ? "" : fmt::format(", of {} memory", name_of(memory)),
           divisor_ > 1 ? fmt::format(", with counts divided by {:.0f}", divisor_) : "");
    record("I {:x} {:x}", page_bytes, std::max<std::int64_t>(machine.memory_bytes / page_bytes, 0));
    record("{}{}", heaptrack::kSummaryComment, name_of(memory));
    if (selection_.process == nullptr) return;
    if (const auto rss = value_of(selection_.process->metrics, metric::kPeakRss)) {
      record("R {:x}", whole(*rss / static_cast<double>(page_bytes)));
    }
  }

  std::size_t string(std::string_view text) {
    if (text.empty()) return 0;
    const std::size_t known = strings_.size();
    const std::size_t number = strings_.number_of(printable(text));
    if (number == known) record("s {:x} {}", strings_[number].size(), strings_[number]);
    return number + 1;
  }

  void define_address(const Calls::Frames& frames) {
    std::string fields = fmt::format("{:x}", string(frames.back()->module));
    for (const Frame* frame : frames) {
      const std::size_t function = string(frame_name(*frame));
      fields +=
          fmt::format(" {:x} {:x} {:x}", function, string(frame->file), std::max(frame->line, 0));
    }
    record("i {:x} {}", frames.back()->offset, fields);
  }

  std::size_t define_trace(StackId stack, std::size_t caller) {
    const std::size_t call = calls_.innermost(stack).call;
    for (; address_count_ <= call; ++address_count_) define_address(calls_.all[address_count_]);
    record("t {:x} {:x}", call + 1, caller);
    return ++trace_count_;
  }

  std::size_t trace_of(StackId stack) {
    if (stack == kNoStack) return define_trace(stack, 0);
    std::vector<StackId> undefined;
    for (; stack != kNoStack && traces_[stack] == 0; stack = calls_.innermost(stack).caller) {
      undefined.push_back(stack);
    }
    std::size_t trace = stack == kNoStack ? 0 : traces_[stack];
    std::ranges::reverse(undefined);
    for (const StackId inner : undefined) trace = traces_[inner] = define_trace(inner, trace);
    return trace;
  }

  std::size_t define_block(std::int64_t bytes, std::size_t trace) {
    record("a {:x} {:x}", bytes, trace);
    return block_count_++;
  }

  void rise_to_peak(const Site& site) {
    const std::size_t trace = trace_of(site.stack);
    const std::int64_t at_peak = amount_of(site, Measure::peak);
    const std::int64_t leaked = amount_of(site, Measure::leaked);
    const std::int64_t allocations = amount_of(site, Measure::allocations);
    record("{}{:x} {:x} {:x} {:x}", heaptrack::kSiteComment, trace,
           std::max<std::int64_t>(site.highest_bytes, 0), allocations,
           amount_of(site, Measure::allocated));

    const std::size_t first_block = block_count_;
    const std::int64_t kept = std::min(at_peak, leaked);
    if (kept > 0) record("+ {:x}", define_block(kept, trace));
    if (at_peak > kept) {
      record("+ {:x}", freed_after_peak_.emplace_back(define_block(at_peak - kept, trace)));
    }
    if (leaked > kept) taken_after_peak_.push_back(define_block(leaked - kept, trace));

    const auto count =
        static_cast<std::size_t>(std::round(static_cast<double>(allocations) / divisor_));
    const std::size_t made = block_count_ - first_block;
    if (count <= made) return;
    const std::string empty_block = fmt::format("+ {:x}\n", define_block(0, trace));
    for (std::size_t index = made; index < count; ++index) sink_(empty_block);
  }

  const Selection& selection_;
  const TextSink& sink_;
  const double divisor_;
  Calls calls_;
  Numbering<std::string> strings_;
  std::vector<std::size_t> traces_;  ///< By stack; 0 until it is defined.
  std::size_t address_count_ = 0;
  std::size_t trace_count_ = 0;
  std::size_t block_count_ = 0;
  std::vector<std::size_t> freed_after_peak_;
  std::vector<std::size_t> taken_after_peak_;
};

}  // namespace

void write_heaptrack(const Selection& selection, const TextSink& sink) {
  TraceWriter(selection, sink).write();
}

}  // namespace peakmark
