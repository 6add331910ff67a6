#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

/// By the images' own numbers for their sites.
using RawTracks = std::map<std::tuple<ImageId, Memory, std::uint32_t>, SiteTrack>;

/// Changes what a track holds at one moment alone.
void set_bytes(SiteTrack& track, std::uint32_t moment, std::int64_t bytes, bool is_last) {
  const TrackStep next{moment + 1, track.bytes_at(moment + 1)};
  if (track.bytes_at(moment) == bytes) return;
  auto& steps = track.steps;
  auto at = steps.erase(std::ranges::lower_bound(steps, moment, {}, &TrackStep::moment),
                        std::ranges::upper_bound(steps, next.moment, {}, &TrackStep::moment));
  if (!is_last) at = steps.insert(at, next);
  steps.insert(at, {moment, bytes});
}

/// Gives each of an image's sites one of its exact figures, and no site what is left of the total.
void set_exact_bytes(const Image& image, Memory memory, std::int64_t ImageSite::*figure,
                     std::int64_t total_bytes, const auto& set, RawTracks& tracks) {
  for (std::uint32_t number = 1; number < image.sites.size(); ++number) {
    const ImageSite& site = image.sites[number];
    if (site.memory != memory || site.*figure <= 0) continue;
    set(tracks[{id_of(image), memory, number}], as_bytes(site.*figure));
    total_bytes = as_bytes(total_bytes - site.*figure);
  }
  set(tracks[{id_of(image), memory, 0}], as_bytes(total_bytes));
}

/// The moment at which an image had most gets the sites that the probe counted at its peak.
void make_peak_exact(const Image& image, Memory memory, std::size_t moments, RawTracks& tracks) {
  const ImageId id = id_of(image);
  const auto first = tracks.lower_bound({id, memory, 0});
  const auto end = tracks.upper_bound({id, memory, UINT32_MAX});
  std::vector<double> totals(moments);
  for (auto track = first; track != end; ++track) track->second.add_gains_to(totals);
  std::partial_sum(totals.begin(), totals.end(), totals.begin());
  const auto highest = std::max_element(totals.begin() + 1, totals.end());
  const std::int64_t peak_bytes = as_bytes(image.peak_of(memory));
  // No reading saw that peak, so its time is unknown.
  if (*highest + 4 * record::kMaxCreditBytes < 0.9 * static_cast<double>(peak_bytes)) return;

  const auto set = [moment = highest - totals.begin()](SiteTrack& track, std::int64_t bytes) {
    set_bytes(track, moment, bytes, false);
  };
  for (auto track = first; track != end; ++track) set(track->second, 0);
  // Its share of what rounding left is unknown, and most often all.
  set(tracks[{ImageId(), memory, 0}], 0);
  set_exact_bytes(image, memory, &ImageSite::bytes_at_peak, peak_bytes, set, tracks);
}

/// An end is noticed only at the next sample, so several that ran in turn may seem to end together.
/// Leaves those that were still there when the latest of them began.
void drop_predecessors(std::vector<const ProcessTrace*>& last,
                       const std::vector<ProcessTrace>& traces) {
  std::map<int, std::int64_t> deaths_ns;
  for (const ProcessTrace& trace : traces) {
    for (const Image* image : trace.images) {
      for (const record::Signal& signal : image->signals) {
        if (signal.was_sent == 0) deaths_ns[signal.pid] = signal.time_ns;
      }
    }
  }
  const std::int64_t latest_ns = std::ranges::max(last, {}, &ProcessTrace::start_ns)->start_ns;
  std::erase_if(last, [&](const ProcessTrace* trace) {
    const std::int64_t end_ns =
        std::max(trace->images.back()->header.exit_ns, deaths_ns[trace->pid]);
    return end_ns > trace->start_ns && end_ns < latest_ns;
  });
}

/// Those of the processes that lasted until the end. A shell ends just after its command, so those
/// that end close together count as one.
std::vector<const Image*> last_images(const std::vector<ProcessTrace>& traces) {
  const auto end_of = [](const ProcessTrace& trace) {
    return trace.images.empty() ? 0 : trace.images.back()->at_end.wall_ns;
  };
  const std::int64_t closing_ns =
      end_of(*std::ranges::max_element(traces, {}, end_of)) - 50 * kMillisecondNs;
  std::vector<const ProcessTrace*> last;
  for (const ProcessTrace& trace : traces) {
    if (trace.images.empty() || end_of(trace) < closing_ns) continue;
    if (trace.start_ns <= closing_ns || last.empty()) last.push_back(&trace);
  }
  drop_predecessors(last, traces);
  std::vector<const Image*> images;
  images.reserve(last.size());
  for (const ProcessTrace* trace : last) images.push_back(trace->images.back());
  return images;
}

}  // namespace

Timelapse timelapse_of(const std::vector<ProcessTrace>& traces, const MomentLog& log,
                       std::int64_t start_ns, const std::vector<Process>& processes,
                       const std::vector<StackId>& stack_of_node) {
  std::map<ImageId, std::pair<const Image*, const Process*>> owners;
  for (std::size_t index = 0; index < traces.size(); ++index) {
    for (const Image* image : traces[index].images)
      owners[id_of(*image)] = {image, &processes[index]};
  }
  const auto is_measured = [](const Process& process) {
    return value_of(process.metrics, metric::kPeakHeap) || !process.sites.empty();
  };
  if (owners.empty() || std::ranges::none_of(processes, is_measured)) return {};

  const std::vector<const Image*> last = last_images(traces);
  const auto end_of = [&](const Image* image) {
    return to_seconds(std::max(image->at_end.wall_ns, start_ns) - start_ns);
  };
  const auto [first_to_end, last_to_end] = std::ranges::minmax(last, {}, end_of);
  Timelapse timelapse{.seconds = {0}};
  RawTracks tracks;
  for (const SiteMoment& moment : log.changes()) {
    if (moment.seconds >= end_of(first_to_end)) break;
    const auto index = static_cast<std::uint32_t>(timelapse.seconds.size());
    timelapse.seconds.push_back(std::max(moment.seconds, timelapse.seconds.back()));
    for (const HeldBytes& row : moment.rows)
      tracks[row.holder()].steps.push_back({index, row.bytes});
  }
  // The peak of a job that was too brief for a reading.
  if (timelapse.seconds.size() == 1) timelapse.seconds.push_back(end_of(first_to_end) / 2);

  const auto end = static_cast<std::uint32_t>(timelapse.seconds.size());
  const auto set_last = [end](SiteTrack& track, std::int64_t bytes) {
    set_bytes(track, end, bytes, true);
  };
  for (const Memory memory : kMemories) {
    const auto peak_of = [memory](const auto& one) { return one.second.first->peak_of(memory); };
    make_peak_exact(*std::ranges::max_element(owners, {}, peak_of)->second.first, memory, end,
                    tracks);
  }
  timelapse.seconds.push_back(end_of(last_to_end));
  for (auto& [holder, track] : tracks) set_last(track, 0);
  for (const Image* image : last) {
    for (const Memory memory : kMemories) {
      const std::int64_t held = image->header.levels[memory].held_bytes;
      set_exact_bytes(*image, memory, &ImageSite::leaked_bytes,
                      memory == Memory::heap ? image->live_bytes : held, set_last, tracks);
    }
  }

  timelapse.tracks.reserve(tracks.size());
  for (auto& [holder, track] : tracks) {
    const auto [id, memory, number] = holder;
    track.memory = memory;
    if (const auto owner = owners.find(id); owner != owners.end()) {
      const auto [image, process] = owner->second;
      if (!value_of(process->metrics, peak_metric(memory))) continue;
      const ImageSite& site = image->sites[number < image->sites.size() ? number : 0];
      track = {memory, stack_of_node[site.stack], process->pid,
               image->thread_names[site.thread_name], std::move(track.steps)};
    }
    timelapse.tracks.push_back(std::move(track));
  }
  timelapse.merge_same_tracks();
  return timelapse;
}

}  // namespace peakmark
