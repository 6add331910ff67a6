#include <algorithm>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

/// A suite has hundreds of loops, so each keeps little.
constexpr std::size_t kLoopFrames = 2;

std::string why_not_found(const std::vector<ProcessTrace>& traces) {
  const auto any_has = [&](record::Flag flag) {
    return std::ranges::any_of(traces, [&](const ProcessTrace& one) { return one.has(flag); });
  };
  if (any_has(record::kLoopsHooked)) return "the benchmark never began it";
  if (any_has(record::kHasLoops)) {
    return "the code of Google Benchmark around it could not be hooked. That needs x86-64, and a "
           "library that was built without link-time optimisation";
  }
  const auto is_measured = [](const ProcessTrace& one) { return one.unmeasured_reason.empty(); };
  if (!std::ranges::all_of(traces, is_measured)) return "the heap is not";
  return "the program has no symbol for benchmark::State::StartKeepRunning. Do not strip it, or "
         "link Google Benchmark as a shared library";
}

void add_counts(const Image& image, const StackTable& stacks,
                const std::vector<StackId>& stack_of_node, LoopRun& run) {
  for (const auto& [thread, tally] : image.loop_tallies) {
    const std::int64_t peak_bytes = image.loop_threads[thread - 1].peak_bytes;
    const LoopFigures own{static_cast<double>(peak_bytes > 0 ? tally.bytes_at_peak(peak_bytes) : 0),
                          static_cast<double>(tally.allocations),
                          static_cast<double>(tally.allocated_bytes),
                          static_cast<double>(tally.live_bytes)};
    const StackId stack = stack_of_node[image.sites[tally.site].stack];
    LoopFigures& site = run.sites[stacks.excerpt(stack, kLoopFrames)];
    for (const auto& [name, figure] : kLoopFigures) {
      site.*figure += own.*figure;
      run.total.*figure += own.*figure;
    }
  }
}

}  // namespace

LoopRun loop_of(const std::vector<ProcessTrace>& traces, const StackTable& stacks,
                const std::vector<StackId>& stack_of_node) {
  for (const ProcessTrace& trace : traces) {
    for (const Image* image : trace.images) {
      if (image->loop_threads.empty()) continue;
      LoopRun run{.was_skipped = image->has(record::kLoopSkipped),
                  .has_failed = image->has(record::kLoopFailed),
                  .threads = std::ssize(image->loop_threads),
                  .asked_iterations = image->loop_threads[0].asked_iterations};
      for (const record::LoopThread& thread : image->loop_threads) {
        if (thread.iterations == 0)
          run.unmeasured_reason = "the benchmark did not run it to its end";
        run.iterations = std::min(run.iterations + thread.iterations, kMostRecordedValue);
        run.seconds = std::max(run.seconds, to_seconds(thread.end_ns - thread.start_ns));
      }
      if (image->has(record::kLoopLost)) run.unmeasured_reason = "the probe ran out of memory";
      if (!trace.unmeasured_reason.empty()) run.unmeasured_reason = "the heap is not";
      add_counts(*image, stacks, stack_of_node, run);
      return run;
    }
  }
  return {.unmeasured_reason = why_not_found(traces)};
}

}  // namespace peakmark
