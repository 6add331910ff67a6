#include "capture/capture.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "base/clock.hpp"
#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "capture/assemble/assemble.hpp"
#include "capture/launch/block_socket.hpp"
#include "capture/launch/environment.hpp"
#include "capture/launch/held_signals.hpp"
#include "capture/launch/launcher.hpp"
#include "capture/launch/terminal_state.hpp"
#include "capture/watch/checkpoint.hpp"
#include "capture/watch/process_tree.hpp"
#include "capture/watch/sampler.hpp"

namespace peakmark {
namespace {

constexpr std::int64_t kLingerSeconds = 3;
constexpr std::int64_t kGraceNs = 2 * kSecondNs;
constexpr std::int64_t kLongestRestNs = 400 * kMillisecondNs;
constexpr std::int64_t kProgressNs = 100 * kMillisecondNs;
/// A process in an uninterruptible call, or one that is another user's, may not die.
constexpr std::int64_t kDyingNs = 30 * kSecondNs;

#if defined(__x86_64__)
constexpr bool kCanUnwind = true;
#else
constexpr bool kCanUnwind = false;
#endif

/// Short runs get enough samples to show a shape, and long ones pay for fifty a second.
std::int64_t sampling_interval_ns(std::int64_t elapsed_ns, bool is_close) {
  const std::int64_t early_ns = std::clamp(elapsed_ns / 4, kMillisecondNs, 5 * kMillisecondNs);
  if (is_close) return early_ns;
  return std::clamp(elapsed_ns / 100, early_ns, 20 * kMillisecondNs);
}

record::Key new_key() {
  std::random_device source;
  std::uniform_int_distribution<std::uint64_t> half;
  return {half(source), half(source)};
}

/// peakmark keeps each running process's record open. A command must not inherit the higher limit.
class MoreDescriptors {
 public:
  MoreDescriptors() {
    getrlimit(RLIMIT_NOFILE, &given_);
    const rlimit most{given_.rlim_max, given_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
  }
  ~MoreDescriptors() { setrlimit(RLIMIT_NOFILE, &given_); }
  MoreDescriptors(const MoreDescriptors&) = delete;
  MoreDescriptors& operator=(const MoreDescriptors&) = delete;

 private:
  rlimit given_{};
};

/// One run of a command, from its launch to the end of its tree.
class Run {
 public:
  Run(const CaptureOptions& options, const std::filesystem::path& folder)
      : options_(options),
        signals_(options),
        terminal_(options.is_attached ? std::make_optional<TerminalState>() : std::nullopt),
        records_(folder, options.recovery_folder),
        checkpoint_(options.recovery_folder.empty() ? std::nullopt
                                                    : std::make_optional<Checkpoint>(options)),
        blocks_(options.answer_block ? std::make_optional<BlockSocket>(folder) : std::nullopt),
        sampler_(options, records_),
        pacer_(options.limits.has_watched_limit() ? 5 : 100, 20 * kMillisecondNs),
        launcher_(options, command_variables(options, folder, key_), folder,
                  signals_.original_mask()) {}

  Measurement measure() {
    const MoreDescriptors more_descriptors;
    try {
      watch();
    } catch (...) {
      end_tree();
      throw;
    }
    // What outlives the command must not wait for an answer.
    blocks_.reset();
    if (forced_status_) end_tree();
    if (!launcher_.end()) {
      throw std::runtime_error(
          "The command's end was not seen: it will not die, or something "
          "killed the process that peakmark had started it from.");
    }
    const bool is_lingering = !launcher_.has_tree_ended();
    if (is_lingering && options_.ends_daemons) end_daemons();
    const bool has_ended = launcher_.has_tree_ended();
    if (!has_ended) launcher_.leave_running();
    const int status = launcher_.end()->status;
    if (!options_.needs_profile && WIFEXITED(status)) return {outcome_of(status)};
    const std::int64_t end_ns = has_ended ? launcher_.ended().back().time_ns : now_ns();
    records_.refresh(end_ns);
    sampler_.sample({}, seconds_at(end_ns), ended_written_bytes());
    sampler_.look_at_sites(seconds_at(end_ns), true);
    const auto& ended = launcher_.ended();
    sampler_.finish(std::ranges::max(ended, {}, &spawn::Report::peak_rss_bytes).peak_rss_bytes,
                    seconds_at(end_ns));
    // Naming the stacks takes memory, and may yet get peakmark killed.
    save_checkpoint(end_ns, false);
    return conclude(records_.read_all(end_ns, key_), is_lingering);
  }

 private:
  [[nodiscard]] std::int64_t start_ns() const { return launcher_.start().value().time_ns; }
  [[nodiscard]] double seconds_at(std::int64_t time_ns) const {
    return to_seconds(time_ns - start_ns());
  }

  /// When to stop waiting: for the command, or else for what it left behind.
  [[nodiscard]] std::int64_t deadline_ns() const {
    if (launcher_.end()) return launcher_.end()->time_ns + kLingerSeconds * kSecondNs;
    constexpr double kForeverSeconds = 1e9;
    const double seconds =
        std::min(options_.limits.timeout_seconds.value_or(kForeverSeconds), kForeverSeconds);
    return start_ns() + paused_ns_ + static_cast<std::int64_t>(seconds * kSecondNs);
  }

  /// No limit is enforced while peakmark is stopped, so the tree stops with it.
  void pause(int signal_number) {
    const std::int64_t since_ns = now_ns();
    tree_.signal_all(launcher_.pid(), SIGSTOP);
    launcher_.wait(0);
    const bool is_running = !launcher_.end();
    stop_peakmark(signal_number);
    if (is_running) paused_ns_ += now_ns() - since_ns;
    tree_.signal_all(launcher_.pid(), SIGCONT);
  }

  /// Returns true if there was one for the command, and no command left to take it.
  bool act_on_signals() {
    while (const std::optional<int> caught = signals_.take()) {
      if (is_stopping_signal(*caught)) {
        pause(*caught);
        continue;
      }
      passed_on_.insert(*caught);
      if (launcher_.end()) return true;
      launcher_.pass_on(*caught);
    }
    return false;
  }

  /// To anything but a disk.
  [[nodiscard]] std::int64_t ended_written_bytes() const {
    std::int64_t bytes = 0;
    for (const spawn::Report& end : launcher_.ended())
      bytes += as_bytes(end.written_bytes - end.stored_bytes);
    return bytes;
  }

  void save_checkpoint(std::int64_t time_ns, bool has_new_snapshot) {
    if (!checkpoint_) return;
    const std::optional<spawn::Report>& end = launcher_.end();
    checkpoint_->save({launcher_.start().value().pid, start_ns(), time_ns, container_limit_bytes_,
                       end ? end->status : -1},
                      sampler_.samples, has_new_snapshot);
  }

  void read_counters(std::int64_t time_ns) {
    sampler_.sample(tree_.refresh(launcher_.pid()), seconds_at(time_ns), ended_written_bytes());
  }

  void sample() {
    const std::int64_t time_ns = now_ns();
    const bool has_blocks = !sampler_.blocks.empty();
    Pacer& pacer = has_blocks ? block_pacer_ : pacer_;
    const auto read_at_pace = [&] {
      // Resting would save none of this: each new record is opened once in any case.
      records_.refresh(time_ns);
      pacer.run([&] { read_counters(time_ns); });
    };
    read_at_pace();
    sampler_.look_at_sharing(read_at_pace);
    // A job that grows must not go unwatched for the sake of a few slow samples.
    const std::int64_t peak_bytes = sampler_.samples.peak_footprint_bytes;
    if (is_clear_rise(risen_to_bytes_, peak_bytes)) {
      risen_to_bytes_ = peak_bytes;
      pacer_.forgive();
    }
    if (sampler_.samples.is_over_limit) {
      forced_status_ = Status::over_budget;
      // So that it takes no more while its holders are found.
      ending_ns_ = now_ns();
      tree_.signal_all(launcher_.pid(), SIGSTOP);
    }
    sampler_.look_at_sites(seconds_at(time_ns), false);
    const bool has_new_snapshot = sampler_.look_at_holders(seconds_at(time_ns));
    save_checkpoint(time_ns, has_new_snapshot);
    records_.pack_ended();
    // A job may take all that it is allowed in its first moments, when samples are slowest.
    pacer.forgive(std::min(kLongestRestNs, (time_ns - start_ns()) / 8));
    const std::int64_t interval_ns =
        sampling_interval_ns(time_ns - (has_blocks ? block_start_ns_ : start_ns()),
                             has_blocks || options_.limits.has_watched_limit());
    next_sample_ns_ = std::max(pacer.due_ns(), time_ns + interval_ns);
    if (options_.on_footprint)
      options_.on_footprint(seconds_at(time_ns), sampler_.samples.footprint_bytes, peak_bytes);
    if (options_.on_progress && time_ns >= next_progress_ns_) {
      next_progress_ns_ = time_ns + kProgressNs;
      options_.on_progress();
    }
  }

  /// Of a job that is still running.
  [[nodiscard]] Measurement profile_so_far(Recorded& recorded, const Samples& samples) const {
    const std::vector<spawn::Report> ended{launcher_.start().value()};
    Measurement measurement;
    add_probe_metrics({options_, ended[0], ended, recorded, samples, passed_on_, ending_ns_},
                      std::move(recorded.calls), measurement);
    return measurement;
  }

  [[nodiscard]] MeasuredBlock result_of(const BlockMeter& block) const {
    return {block.start_bytes(), block.start_slack_bytes(), block.peak_bytes(), [this, &block] {
              Recorded recorded = records_.read_all(now_ns(), key_);
              // The records' marks are of the whole job's peak, so none may match.
              return profile_so_far(recorded, {.processes = sampler_.samples.processes,
                                               .peak_footprint_bytes = block.peak_bytes(),
                                               .marked_footprint_bytes = -1,
                                               .snapshot = block.gains(recorded.images)});
            }};
  }

  void serve_block() {
    using Kind = BlockSocket::Event::Kind;
    const std::optional<BlockSocket::Event> event = blocks_ ? blocks_->take() : std::nullopt;
    if (!event) return;
    const auto look = [&] {
      return sampler_.look_closely([&] {
        const std::int64_t time_ns = now_ns();
        records_.refresh(time_ns);
        read_counters(time_ns);
      });
    };
    if (event->kind == Kind::began) {
      sampler_.blocks.emplace(event->block, look());
      blocks_->let_begin(event->block);
      block_start_ns_ = now_ns();
      next_sample_ns_ = block_start_ns_ + kMillisecondNs;
      return;
    }
    if (event->kind == Kind::ended) {
      BlockMeter& block = sampler_.blocks.at(event->block);
      block.note_look(look());
      blocks_->answer(event->block, options_.answer_block(event->request, result_of(block)));
    }
    sampler_.blocks.erase(event->block);
  }

  void watch() {
    while (!launcher_.start() && !launcher_.has_tree_ended()) launcher_.wait(now_ns() + kSecondNs);
    next_sample_ns_ = now_ns() + kMillisecondNs;
    while (!launcher_.has_tree_ended() && !forced_status_) {
      launcher_.wait(std::min(next_sample_ns_, deadline_ns()),
                     {signals_.descriptor(), blocks_ ? blocks_->descriptor() : -1});
      if (!options_.is_attached) throw_if_interrupted();
      if (act_on_signals() || launcher_.has_tree_ended()) return;
      if (now_ns() >= next_sample_ns_) sample();
      serve_block();
      if (now_ns() < deadline_ns()) continue;
      if (launcher_.end()) return;
      forced_status_ = Status::timeout;
    }
  }

  /// They get a moment to remove their sockets and lock files.
  void end_daemons() {
    ending_ns_ = now_ns();
    tree_.signal_all(launcher_.pid(), SIGTERM);
    const std::int64_t until_ns = now_ns() + kGraceNs;
    while (!launcher_.has_tree_ended() && now_ns() < until_ns) launcher_.wait(until_ns);
    end_tree();
  }

  void end_tree() {
    ending_ns_ = std::min(ending_ns_, now_ns());
    const std::int64_t give_up_ns = now_ns() + kDyingNs;
    while (!launcher_.has_tree_ended() && now_ns() < give_up_ns) {
      tree_.signal_all(launcher_.pid(), SIGKILL);
      launcher_.wait(now_ns() + 10 * kMillisecondNs);
    }
  }

  [[nodiscard]] Outcome outcome(const Recorded& recorded, const Metrics& metrics) const {
    Outcome outcome = outcome_of(launcher_.end().value().status);
    const auto was_refused = [](const Image& image) { return image.has(record::kRefused); };
    const std::optional<std::int64_t>& rss_limit = options_.limits.rss_bytes;
    if (forced_status_) outcome.status = *forced_status_;
    if (std::ranges::any_of(recorded.images, was_refused) || sampler_.samples.is_over_limit ||
        (rss_limit && value_of(metrics, metric::kPeakRss) > static_cast<double>(*rss_limit))) {
      outcome.status = Status::over_budget;
    }
    return outcome;
  }

  Measurement conclude(Recorded recorded, bool is_lingering) {
    const spawn::Report& end = launcher_.end().value();
    if (terminal_ && WIFSIGNALED(end.status)) terminal_->restore();
    Measurement measurement{.output_tail = launcher_.output_tail()};
    const Evidence evidence{options_,  launcher_.start().value(), launcher_.ended(),
                            recorded,  sampler_.samples,          passed_on_,
                            ending_ns_};
    add_kernel_metrics(evidence, measurement);
    measurement.metrics[metric::kWall] = seconds_at(std::max(end.time_ns - paused_ns_, start_ns()));
    if (options_.probe != ProbeMode::off)
      add_probe_metrics(evidence, std::move(recorded.calls), measurement);
    note_killed_children(evidence, measurement.profile);
    if (container_limit_bytes_ > 0)
      measurement.profile.container_limit_bytes = container_limit_bytes_;
    measurement.outcome = outcome(recorded, measurement.metrics);
    measurement.out_of_memory = find_oom_victim(evidence, measurement.profile);
    if (is_lingering) {
      measurement.warnings.push_back(fmt::format(
          "The command ended, but a process that it started did not within {} seconds. That was {}",
          kLingerSeconds,
          launcher_.has_tree_ended()
              ? "ended. If it does a part of the work, have the command wait for it."
              : "left running: its memory is as of then, and its CPU time and I/O are not "
                "included."));
    }
    if (options_.limits.heap_bytes && !measurement.metrics[metric::kPeakHeap]) {
      measurement.warnings.emplace_back(
          "The heap limit does not hold for a heap that is not measured. Limit the footprint "
          "instead.");
    }
    if (options_.limits.device_bytes && !measurement.metrics[metric::kPeakDevice]) {
      measurement.warnings.emplace_back(
          "The device limit does not hold for device memory that is not measured.");
    }
    return measurement;
  }

  const CaptureOptions& options_;
  HeldSignals signals_;
  std::optional<TerminalState> terminal_;
  ProcessTree tree_;
  record::Key key_ = new_key();
  std::int64_t container_limit_bytes_ = container_limit_bytes().value_or(0);
  RecordFolder records_;
  std::optional<Checkpoint> checkpoint_;
  std::optional<BlockSocket> blocks_;
  Sampler sampler_;
  Pacer pacer_;
  Pacer block_pacer_{5, 20 * kMillisecondNs};
  Launcher launcher_;  ///< Last, because it starts the command.
  std::int64_t next_sample_ns_ = 0;
  std::int64_t block_start_ns_ = 0;  ///< Of the latest.
  std::int64_t next_progress_ns_ = 0;
  std::int64_t risen_to_bytes_ = 0;
  std::int64_t paused_ns_ = 0;
  std::set<int> passed_on_;
  std::int64_t ending_ns_ = INT64_MAX;
  std::optional<Status> forced_status_;
};

}  // namespace

Measurement capture(const CaptureOptions& options) {
  if (options.probe == ProbeMode::stacks && !kCanUnwind) {
    CaptureOptions counting = options;
    counting.probe = ProbeMode::counts;
    Measurement measurement = capture(counting);
    measurement.warnings.emplace_back("Stacks were not recorded: that works only on x86-64.");
    return measurement;
  }
  const ScratchDirectory folder(record_parent_folder());
  return Run(options, folder.path()).measure();
}

}  // namespace peakmark
