// valgrind's massif: the heap's size at each moment, and at some of them a tree of who held it,
// from the blamed lines out to their callers.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/format_table.hpp"
#include "formats/frames.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

// massif's own defaults.
constexpr std::size_t kMassifDepth = 30;
constexpr double kMassifThreshold = 0.01;
constexpr std::size_t kMassifTrees = 100;

struct HeldChain {
  std::vector<const Frame*> frames;
  double bytes;
};

double bytes_in_chains(const std::vector<HeldChain>& chains) {
  double bytes = 0;
  for (const HeldChain& chain : chains) bytes += chain.bytes;
  return bytes;
}

std::string massif_label(const Frame& frame) {
  const std::string place =
      frame.file.empty() ? "in " + frame.module : fmt::format("{}:{}", frame.file, frame.line);
  return printable(fmt::format("{:#x}: {} ({})", frame.offset,
                               frame.function.empty() ? "???" : frame.function, place));
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than kMassifDepth.
void write_massif_tree(const TextSink& sink, const std::string& label,
                       const std::vector<HeldChain>& chains, std::size_t depth,
                       double least_bytes) {
  std::map<FrameIdentity, std::vector<HeldChain>> by_caller;
  for (const HeldChain& chain : chains) {
    if (depth < chain.frames.size())
      by_caller[line_identity(*chain.frames[depth])].push_back(chain);
  }
  std::multimap<double, const std::vector<HeldChain>*, std::greater<>> listed;
  double rest_bytes = bytes_in_chains(chains);
  for (const auto& [line, own] : by_caller) {
    if (const double bytes = bytes_in_chains(own); bytes >= least_bytes)
      rest_bytes -= listed.emplace(bytes, &own)->first;
  }
  const bool has_rest = rest_bytes > 0 && (depth == 0 || !by_caller.empty());
  sink(fmt::format("{:{}}n{}: {:.0f} {}\n", "", depth, listed.size() + (has_rest ? 1 : 0),
                   bytes_in_chains(chains), label));
  for (const auto& [bytes, own] : listed)
    write_massif_tree(sink, massif_label(*own->front().frames[depth]), *own, depth + 1,
                      least_bytes);
  if (!has_rest) return;
  sink(fmt::format("{:{}}n0: {:.0f} in {} places, all below massif's threshold (1.00%)\n", "",
                   depth + 1, rest_bytes,
                   std::max<std::size_t>(by_caller.size() - listed.size(), 1)));
}

}  // namespace

void write_massif(const Selection& selection, const TextSink& sink) {
  sink(fmt::format("desc: {} memory, from peakmark\ncmd: {}\ntime_unit: ms\n",
                   name_of(selection.memory),
                   printable(fmt::format("{}", fmt::join(selection.command(), " ")))));
  const std::size_t peak = selection.peak_moment();
  const std::size_t count = selection.timelapse.seconds.size();
  for (std::size_t moment = 0; moment < count; ++moment) {
    const bool has_tree =
        moment == peak || moment + 1 == count || moment % (count / kMassifTrees + 1) == 0;
    std::vector<HeldChain> chains;
    const auto add = [&](StackId stack, std::int64_t bytes) {
      if (bytes <= 0) return;
      chains.push_back(
          {selection.stacks.blame_and_callers(has_tree ? stack : kNoStack, kMassifDepth),
           static_cast<double>(bytes)});
    };
    if (moment == peak) {
      for (const Site& site : selection.sites) add(site.stack, site.bytes_at_peak);
    } else {
      for (const SiteTrack& track : selection.timelapse.tracks)
        add(track.stack, track.bytes_at(moment));
    }
    const double bytes = bytes_in_chains(chains);
    sink(
        fmt::format("#-----------\nsnapshot={}\n#-----------\ntime={:.0f}\nmem_heap_B={:.0f}\n"
                    "mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree={}\n",
                    moment, std::max(selection.timelapse.seconds[moment] * 1000, 0.0), bytes,
                    moment == peak ? "peak" : (has_tree ? "detailed" : "empty")));
    if (!has_tree) continue;
    write_massif_tree(sink, "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.",
                      chains, 0, bytes * kMassifThreshold);
  }
}

}  // namespace peakmark
