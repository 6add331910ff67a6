#include "capture/watch/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <numeric>

#include "record/gpu_runtimes.hpp"

namespace peakmark {
namespace {

/// The program may have written anything there.
std::int64_t as_bytes(std::int64_t value) {
  return std::clamp<std::int64_t>(value, 0, std::int64_t{1} << 47);
}

std::int64_t bytes_in(std::int64_t& word) { return as_bytes(std::atomic_ref(word).load()); }

void raise(std::optional<std::int64_t>& most, std::int64_t bytes) {
  most = std::max(most.value_or(0), bytes);
}

/// A lower bound on the most that the tree held since the last call, and at least what it holds
/// now. When one process peaked, each of the others held no less than its own lowest.
std::int64_t take_interval_peak(const RecordFolder& records, Memory memory) {
  std::int64_t held_now = 0;
  std::int64_t held_throughout = 0;
  std::int64_t largest_swing = 0;
  for (const auto& [key, live] : records.live()) {
    record::Level& level = live.header->levels[memory];
    const std::int64_t held = bytes_in(level.held_bytes);
    const std::int64_t high = as_bytes(std::atomic_ref(level.interval_peak_bytes).exchange(held));
    const std::int64_t low = as_bytes(std::atomic_ref(level.interval_low_bytes).exchange(held));
    const std::int64_t floor = live.has_ended ? 0 : std::min(low, held);
    if (!live.has_ended) held_now += held;
    held_throughout += floor;
    largest_swing = std::max(largest_swing, std::max(high, held) - floor);
  }
  return std::max(held_now, held_throughout + largest_swing);
}

/// After vfork, a child shows its parent's memory until it calls exec.
bool shares_parents_memory(int pid, int parent_pid, const ResidentMemory& own) {
  const std::optional<ResidentMemory> parents = resident_memory_of(parent_pid);
  if (!parents || parents->file_bytes != own.file_bytes) return false;
  const std::optional<Lineage> now = lineage_of(pid);
  return !now || now->is_fresh_fork || parents->anon_bytes == own.anon_bytes;
}

void identify(int pid, SampledProcess& process) {
  const std::int64_t time_ns = now_ns();
  std::vector<std::string> command = split_command(read_proc_file(pid, "cmdline"));
  if (command.empty()) return;
  process.identified_ns = time_ns;
  if (command == process.command) return;
  process.command = std::move(command);
  std::error_code ignored;
  process.program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
}

/// The probe lists the GPU runtimes at exit, which a killed process never reaches. Loading a
/// library adds file pages, so the mappings are read only when those have grown.
void look_for_gpu_runtimes(int pid, SampledProcess& process, std::int64_t file_bytes) {
  constexpr std::int64_t kLeastGrowthBytes = 64 << 10;
  std::int64_t& last = process.file_bytes_at_last_look;
  last = std::min(last, file_bytes);
  if (file_bytes < last + std::max(kLeastGrowthBytes, last / 32)) return;
  last = file_bytes;
  const std::string maps = read_proc_file(pid, "maps");
  for (std::size_t at = maps.find("/lib"); at != std::string::npos; at = maps.find("/lib", at)) {
    process.gpu_runtimes |= record::gpu_runtime_of(std::string_view(maps).substr(++at));
  }
  for (std::size_t at = maps.find(" /dev/"); at != std::string::npos;
       at = maps.find(" /dev/", at)) {
    if (record::is_accelerator_file(std::string_view(maps).substr(++at))) {
      process.gpu_runtimes |= record::kDeviceFile;
    }
  }
}

}  // namespace

void Sampler::sample_process(int pid, const Lineage& lineage, TimelinePoint& point) {
  const auto [seen, is_first_sight] = seen_.try_emplace(pid, samples.processes.size());
  if (is_first_sight) {
    samples.processes.push_back(
        {.pid = own_pid_of(pid), .parent_pid = lineage.parent_pid, .first_seen_ns = now_ns()});
  }
  SampledProcess& process = samples.processes[seen->second];
  // Sandboxes reuse the same few ids, so there only the mapping tells whose a record is.
  const LiveRecord* const live = process.pid == pid || records_.live().empty()
                                     ? records_.current(pid)
                                     : records_.listed_in(read_proc_file(pid, "maps"));
  record::Residency unprobed{};
  record::Residency& residency = live != nullptr ? live->header->residency : unprobed;
  std::int64_t phase_peak_before = std::atomic_ref(residency.sampled_peak_bytes).load();
  const std::optional<ResidentMemory> memory = resident_memory_of(pid);
  if (!memory) return;
  if (live == nullptr && lineage.is_fresh_fork &&
      (is_first_sight || shares_parents_memory(pid, lineage.parent_pid, *memory))) {
    return;
  }

  if (live == nullptr && options_.probe != ProbeMode::off) identify(pid, process);
  if (options_.probe != ProbeMode::off) look_for_gpu_runtimes(pid, process, memory->file_bytes);

  // The share only grows, so reading it second can never charge the program for it.
  const std::int64_t record_bytes = bytes_in(residency.record_bytes);
  const std::int64_t probe_bytes = bytes_in(residency.probe_bytes);
  const std::int64_t anon_bytes = as_bytes(memory->anon_bytes - (probe_bytes - record_bytes));
  const std::int64_t file_bytes = as_bytes(memory->file_bytes - record_bytes);
  const std::int64_t rss_bytes = anon_bytes + file_bytes;
  raise(process.peak_anon_bytes, anon_bytes);
  raise(process.peak_file_bytes, file_bytes);
  raise(process.peak_rss_bytes, std::max(rss_bytes, memory->mark_bytes - probe_bytes));
  point.rss_anon_bytes = point.rss_anon_bytes.value_or(0) + anon_bytes;
  point.rss_file_bytes = point.rss_file_bytes.value_or(0) + file_bytes;
  running_.push_back(
      {.pid = pid, .live = live, .anon_bytes = anon_bytes, .file_bytes = file_bytes});

  // If a phase mark has come in between, this sample may belong to the phase before.
  if (rss_bytes > phase_peak_before) {
    std::atomic_ref(residency.sampled_peak_bytes)
        .compare_exchange_strong(phase_peak_before, rss_bytes);
  }
  const std::optional<std::int64_t>& limit = options_.limits.rss_bytes;
  if (limit && process.peak_rss_bytes > limit) samples.is_over_rss_limit = true;
}

void Sampler::sample(const std::map<int, Lineage>& members, double seconds) {
  std::erase_if(seen_, [&](const auto& seen) { return !members.contains(seen.first); });
  running_.clear();
  TimelinePoint point{.seconds = seconds};
  for (const auto& [pid, lineage] : members) sample_process(pid, lineage, point);
  if (!records_.live().empty()) {
    for (const auto& [memory, line] : kTimelineMemories)
      point.*line = take_interval_peak(records_, memory);
    samples.peak_tree_heap_bytes =
        std::max(samples.peak_tree_heap_bytes, point.heap_bytes.value_or(0));
  }
  if (point.heap_bytes || point.rss_anon_bytes) samples.timeline.add(point);
}

std::int64_t Sampler::read_pss(const Running& process) {
  const std::optional<ProportionalMemory> memory = proportional_memory_of(process.pid);
  // It has ended, or else its page tables may not be read, as after setuid.
  if (!memory) return resident_memory_of(process.pid) ? process.rss_bytes() : 0;
  shared_huge_bytes_ = std::max(shared_huge_bytes_, memory->shared_huge_bytes);
  alone_ = running_.size() == 1 ? process : Running();
  alone_shared_bytes_ = memory->shared_away_bytes;
  const LiveRecord* const live = process.live;
  return as_bytes(memory->pss_bytes -
                  (live != nullptr ? bytes_in(live->header->residency.probe_bytes) : 0));
}

void Sampler::measure_pss() {
  std::vector<std::int64_t> readings;
  shared_huge_bytes_ = 0;
  readings.reserve(running_.size());
  for (const Running& process : running_) readings.push_back(read_pss(process));
  const auto total = [&] {
    return std::reduce(readings.begin(), readings.end(), shared_huge_bytes_);
  };
  // A fork or an exit between two readings moves a share of pages, which would count twice.
  if (running_.size() > 1 && total() > samples.peak_tree_pss_bytes) {
    for (std::size_t i = 0; i < readings.size(); ++i) {
      readings[i] = std::min(readings[i], read_pss(running_[i]));
    }
  }
  if (total() != 0) raise(samples.peak_tree_pss_bytes, total());
  const std::optional<std::int64_t>& limit = options_.limits.rss_bytes;
  if (limit && total() > *limit) samples.is_over_rss_limit = true;
}

void Sampler::follow_pss() {
  // A process on its own shares only files. While those stay the same, its PSS follows its RSS.
  constexpr std::int64_t kSameFilesBytes = 256 << 10;
  const Running& first = running_[0];
  if (running_.size() == 1 && first.pid == alone_.pid &&
      std::abs(first.file_bytes - alone_.file_bytes) < kSameFilesBytes) {
    raise(samples.peak_tree_pss_bytes, first.rss_bytes() - alone_shared_bytes_);
    return;
  }
  std::int64_t tree_rss_bytes = 0;
  for (const Running& process : running_) tree_rss_bytes += process.rss_bytes();

  // Adding up RSS counts a shared page many times, so PSS decides whether the tree is too large.
  const std::optional<std::int64_t>& limit = options_.limits.rss_bytes;
  if (limit && tree_rss_bytes > *limit && limit_pacer_.is_due()) {
    limit_pacer_.run([&] { measure_pss(); });
  } else if (tree_rss_bytes > samples.peak_tree_pss_bytes) {
    pss_pacer_.offer(tree_rss_bytes, false, [&] { measure_pss(); });
  }
}

void Sampler::follow_breakdown(double seconds) {
  const Running& largest = *std::ranges::max_element(running_, {}, &Running::rss_bytes);
  const LiveRecord* const live = largest.live;
  const std::int64_t explained_bytes =
      samples.explained_rss ? samples.explained_rss->program_bytes() : 0;
  if (live == nullptr || largest.rss_bytes() <= explained_bytes + explained_bytes / 100) return;
  breakdown_pacer_.offer(largest.rss_bytes(), samples.is_over_rss_limit, [&] {
    std::optional<ExplainedRss> explained = explain_rss(largest.pid, *live, seconds);
    if (explained && explained->program_bytes() > explained_bytes) {
      samples.explained_rss = std::move(explained);
    }
  });
}

void Sampler::look_closer(double seconds) {
  if (running_.empty()) return;
  follow_pss();
  if (options_.probe == ProbeMode::stacks) follow_breakdown(seconds);
}

}  // namespace peakmark
