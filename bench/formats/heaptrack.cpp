// A profile has no events, so this makes up few that give heaptrack the same figures: each site
// takes its size at each moment, its bytes at the peak, and at last its leaked bytes. Empty blocks
// make up its counts.

#include "formats/heaptrack.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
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
    define_block(0, 0);
    define_sites();
    const std::size_t peak = selection_.peak_moment();
    const std::vector<double>& seconds = selection_.timelapse.seconds;
    for (std::size_t moment = 0; moment < seconds.size(); ++moment) {
      if (moment == peak) {
        resize_all([](const Replayed& one) { return amount_of(*one.site, Measure::peak); });
      } else {
        follow_tracks(moment, moment < peak);
      }
      if (seconds[moment] > 0) record("c {:x}", whole(seconds[moment] * 1000));
    }
    resize_all([](const Replayed& one) { return amount_of(*one.site, Measure::leaked); });
    for (const Replayed& one : sites_) make_up_counts(one);
    record("# strings: {}", strings_.size());
    record("{} {}", heaptrack::kLastComment, calls_.all.size());
  }

 private:
  struct Replayed {
    const Site* site;
    std::size_t trace;
    std::vector<std::pair<std::size_t, std::int64_t>> blocks;  ///< Live ones, with their sizes.
    std::int64_t bytes = 0;
    std::int64_t allocations = 0;
    std::int64_t temporaries = 0;
  };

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

  void define_sites() {
    std::map<std::pair<StackId, std::string_view>, const SiteTrack*> tracks;
    for (const SiteTrack& track : selection_.timelapse.tracks) {
      if (track.stack != kNoStack) tracks[{track.stack, track.thread}] = &track;
    }
    for (const Site& site : selection_.sites) {
      if (const auto found = tracks.find({site.stack, site.thread}); found != tracks.end())
        tracked_.emplace_back(sites_.size(), found->second);
      sites_.push_back({&site, trace_of(site.stack)});
      peak_bytes_ += static_cast<double>(amount_of(site, Measure::peak));
      record(
          "{}{:x} {:x} {:x} {:x}{}", heaptrack::kSiteComment, sites_.back().trace,
          std::max<std::int64_t>(site.highest_bytes, 0), amount_of(site, Measure::allocations),
          amount_of(site, Measure::allocated),
          site.temporary_allocations >= 0 ? fmt::format(" {:x}", *site.temporary_allocations) : "");
    }
  }

  [[nodiscard]] std::int64_t divided(std::int64_t count) const {
    return whole(static_cast<double>(count) / divisor_);
  }

  void shrink_below(Replayed& one, std::int64_t bytes) {
    for (; one.bytes > bytes; one.blocks.pop_back()) {
      const auto [block, size] = one.blocks.back();
      if (block == std::exchange(latest_block_, 0)) {
        // heaptrack would take it for temporary, but not after another release.
        if (one.temporaries < divided(one.site->temporary_allocations.value_or(0))) {
          ++one.temporaries;
        } else {
          record("- 0");
        }
      }
      record("- {:x}", block);
      one.bytes -= size;
      live_bytes_ -= static_cast<double>(size);
    }
  }

  void grow_to(Replayed& one, std::int64_t bytes) {
    if (bytes <= one.bytes) return;
    const std::int64_t size = bytes - std::exchange(one.bytes, bytes);
    one.blocks.emplace_back(latest_block_ = define_block(size, one.trace), size);
    record("+ {:x}", latest_block_);
    live_bytes_ += static_cast<double>(size);
    ++one.allocations;
  }

  /// The losses go first, so that the total never passes its new value.
  void resize_all(std::int64_t (*bytes_of)(const Replayed&)) {
    for (Replayed& one : sites_) shrink_below(one, bytes_of(one));
    for (Replayed& one : sites_) grow_to(one, bytes_of(one));
  }

  /// A site leaves out a step that would change the peak, or take more allocations than it made.
  void follow_tracks(std::size_t moment, bool is_before_peak) {
    std::vector<std::pair<Replayed*, std::int64_t>> steps;
    for (const auto& [index, track] : tracked_) {
      Replayed& one = sites_[index];
      const std::int64_t bytes = track->bytes_at(moment);
      const std::int64_t at_peak = is_before_peak ? one.site->bytes_at_peak : bytes;
      const std::int64_t leaked = one.site->leaked_bytes;
      const int needed = 1 + static_cast<int>(at_peak > 0 && at_peak != bytes) +
                         static_cast<int>(leaked > 0 && leaked != at_peak);
      if (bytes > 0 && one.allocations + needed > one.site->allocations) continue;
      shrink_below(one, bytes);
      steps.emplace_back(&one, bytes);
    }
    for (const auto& [one, bytes] : steps) {
      const double total = live_bytes_ + static_cast<double>(bytes - one->bytes);
      if (is_before_peak ? total < peak_bytes_ : total <= peak_bytes_) grow_to(*one, bytes);
    }
  }

  void make_up_counts(const Replayed& one) {
    const std::int64_t count = divided(one.site->allocations) - one.allocations;
    if (count <= 0) return;
    const std::int64_t temporaries =
        divided(one.site->temporary_allocations.value_or(0)) - one.temporaries;
    const std::size_t block = define_block(0, one.trace);
    const std::string kept = fmt::format("+ {:x}\n", block);
    const std::string temporary = kept + fmt::format("- {:x}\n", block);
    for (std::int64_t index = 0; index < count; ++index)
      sink_(index < temporaries ? temporary : kept);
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
  std::size_t latest_block_ = 0;  ///< If it is still live, and nothing has been freed since.
  std::vector<Replayed> sites_;
  std::vector<std::pair<std::size_t, const SiteTrack*>> tracked_;
  double live_bytes_ = 0;
  double peak_bytes_ = 0;
};

}  // namespace

void write_heaptrack(const Selection& selection, const TextSink& sink) {
  TraceWriter(selection, sink).write();
}

}  // namespace peakmark
