#include "formats/format_table.hpp"

namespace peakmark {

std::span<const Format> all_formats() {
  static constexpr Format kFormats[] = {
      {"heaptrack", Scope::stacks, false, write_heaptrack,
       "Open it with heaptrack_gui or `heaptrack_print -m 0`. It is a summary: its block sizes, "
       "and its charts of counts, mean nothing."},
      {"massif", Scope::stacks, false, write_massif, "Open it with ms_print or massif-visualizer."},
      {"pprof", Scope::stacks, true, write_pprof, "Open it with pprof or `go tool pprof`."},
      {"folded", Scope::stacks, true, write_folded, "Draw it with flamegraph.pl or inferno."},
      {"speedscope", Scope::stacks, true, write_speedscope, "Open it in speedscope."},
      {"perfetto", Scope::timeline, false, write_perfetto,
       "Open it in Perfetto or chrome://tracing."},
      {"gbench", Scope::results, false, write_gbench, "It is Google Benchmark's JSON.",
       tracker_caveats},
      {"bencher", Scope::results, false, write_bencher,
       "Send it with `bencher run --adapter json --file`.", tracker_caveats},
      {"github-action", Scope::results, false, write_github_action,
       "Give it to github-action-benchmark, with `tool: customSmallerIsBetter`.", tracker_caveats},
      {"otava", Scope::runs, false, write_otava, "Name it as a test of `type: csv` in otava.yaml.",
       otava_caveats},
      {"csv", Scope::runs, false, write_csv, "It has a row for each repeat and phase."},
  };
  return kFormats;
}

}  // namespace peakmark
