#include <algorithm>
#include <map>
#include <tuple>

#include "capture/assemble/steps.hpp"

namespace peakmark {
namespace {

ImageId id_of(const Image& image) { return {image.header.pid, image.header.start_ns}; }

/// Adds one figure of each of an image's sites, and what they leave of `total_bytes`.
void add_exact_rows(const Image& image, Memory memory, std::int64_t ImageSite::*figure,
                    std::int64_t total_bytes, std::vector<HeldBytes>& rows) {
  for (std::uint32_t number = 1; number < image.sites.size(); ++number) {
    const ImageSite& site = image.sites[number];
    if (site.memory != memory || site.*figure <= 0) continue;
    rows.push_back({id_of(image), number, memory, as_bytes(site.*figure)});
    total_bytes = as_bytes(total_bytes - site.*figure);
  }
  rows.push_back({id_of(image), 0, memory, as_bytes(total_bytes)});
}

/// The last moment has what the last processes left, or held when they were killed. A shell ends
/// just after its command, so those that end close together count as one.
void add_last_moment(const std::vector<ProcessTrace>& traces, std::int64_t start_ns,
                     std::vector<SiteMoment>& moments) {
  const auto end_of = [](const ProcessTrace& trace) {
    return trace.images.empty() ? 0 : trace.images.back()->at_end.wall_ns;
  };
  const std::int64_t end_ns = std::max(start_ns, end_of(std::ranges::max(traces, {}, end_of)));
  const std::int64_t closing_ns = end_ns - 50 * kMillisecondNs;
  std::int64_t first_end_ns = end_ns;
  std::vector<HeldBytes> rows;
  for (const ProcessTrace& trace : traces) {
    const bool is_command = &trace == traces.data();
    if (trace.images.empty() || end_of(trace) < closing_ns) continue;
    if (trace.start_ns > closing_ns && !is_command) continue;
    first_end_ns = std::min(first_end_ns, end_of(trace));
    const Image& image = *trace.images.back();
    for (const Memory memory : kMemories) {
      const std::int64_t held = image.header.levels[memory].held_bytes;
      add_exact_rows(image, memory, &ImageSite::leaked_bytes,
                     memory == Memory::heap ? image.live_bytes : held, rows);
    }
  }
  std::erase_if(moments, [&](const SiteMoment& moment) {
    return moment.seconds >= to_seconds(first_end_ns - start_ns);
  });
  moments.emplace_back(to_seconds(end_ns - start_ns), std::move(rows));
}

/// The moment at which an image had most gets the sites that the probe counted at its peak.
void make_peak_exact(const Image& image, Memory memory, std::vector<SiteMoment>& moments) {
  const auto is_own = [&](const HeldBytes& row) {
    return row.image == id_of(image) && row.memory == memory;
  };
  const auto own_bytes = [&](const SiteMoment& moment) {
    std::int64_t bytes = 0;
    for (const HeldBytes& row : moment.rows) bytes += is_own(row) ? row.bytes : 0;
    return bytes;
  };
  const std::int64_t peak_bytes = as_bytes(image.peak_of(memory));
  auto highest = std::ranges::max_element(moments, {}, own_bytes);
  // No reading saw that peak, so its time is unknown.
  if (own_bytes(*highest) + 4 * record::kMaxCreditBytes < peak_bytes * 9 / 10) return;
  if (highest + 1 == moments.end()) {
    if (own_bytes(*highest) == peak_bytes) return;
    highest = moments.insert(highest, *highest);
  }
  std::vector<HeldBytes> rows = highest->rows;
  std::erase_if(rows, is_own);
  add_exact_rows(image, memory, &ImageSite::bytes_at_peak, peak_bytes, rows);
  *highest = {highest->seconds, std::move(rows)};
  // The readings include the threads' credit, which must not pass for a higher peak.
  for (SiteMoment& moment : moments) {
    std::int64_t excess = own_bytes(moment) - peak_bytes;
    if (excess <= 0) continue;
    std::ranges::sort(moment.rows, {},
                      [](const HeldBytes& row) { return std::pair(row.site != 0, -row.bytes); });
    for (HeldBytes& row : moment.rows) {
      const std::int64_t cut = is_own(row) ? std::min(excess, row.bytes) : 0;
      row.bytes -= cut;
      excess -= cut;
    }
  }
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

  std::vector<SiteMoment> moments = log.moments();
  add_last_moment(traces, start_ns, moments);
  for (const Memory memory : kMemories) {
    const auto peak_of = [memory](const auto& owner) {
      return owner.second.first->peak_of(memory);
    };
    make_peak_exact(*std::ranges::max_element(owners, {}, peak_of)->second.first, memory, moments);
  }

  Timelapse timelapse;
  using Key = std::tuple<int, Memory, StackId, std::string>;
  std::map<Key, std::vector<TrackStep>> tracks;
  std::map<Key, std::int64_t> before;
  for (const SiteMoment& moment : moments) {
    std::map<Key, std::int64_t> held;
    for (const auto& [id, number, memory, bytes] : moment.rows) {
      const auto owner = owners.find(id);
      if (owner == owners.end()) {
        held[{0, memory, kNoStack, ""}] += bytes;
        continue;
      }
      const auto [image, process] = owner->second;
      if (!value_of(process->metrics, peak_metric(memory))) continue;
      const ImageSite& site = image->sites[number < image->sites.size() ? number : 0];
      held[{process->pid, memory, stack_of_node[site.stack],
            image->thread_names[site.thread_name]}] += bytes;
    }
    const auto index = static_cast<std::uint32_t>(timelapse.seconds.size());
    timelapse.seconds.push_back(moment.seconds);
    for (const auto& [key, bytes] : before) {
      if (bytes != 0) held.try_emplace(key, 0);
    }
    for (const auto& [key, bytes] : held) {
      if (bytes != before[key]) tracks[key].push_back({index, bytes});
    }
    before = std::move(held);
  }
  for (auto& [key, steps] : tracks) {
    const auto& [pid, memory, stack, thread] = key;
    timelapse.tracks.push_back({memory, stack, pid, thread, std::move(steps)});
  }
  return timelapse;
}

}  // namespace peakmark
