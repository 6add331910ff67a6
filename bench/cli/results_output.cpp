#include "cli/results_output.hpp"

#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>

#include "base/cgroups.hpp"
#include "base/errors.hpp"
#include "base/scratch_directory.hpp"
#include "capture/launch/environment.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;

/// Where the results went; empty if that failed too.
std::string rescue(const Results& results) {
  std::string path = temporary_folder() / "peakmark-rescued-XXXXXX.json";
  const int descriptor = mkstemps(path.data(), sizeof ".json" - 1);
  if (descriptor < 0) return "";
  close(descriptor);
  try {
    write_results(path, results);
    return path;
  } catch (const InputError&) {
    unlink(path.c_str());
    return "";
  }
}

/// A device, a pipe, or a file that the shell has opened for peakmark, as with /dev/stdout.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.parent_path() == "/dev" ||
         path.parent_path() == "/dev/fd";
}

}  // namespace

fs::path default_output(std::string name) {
  name.resize(std::min<std::size_t>(name.size(), 100));
  const auto is_awkward = [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '.';
  };
  std::ranges::replace_if(name, is_awkward, '_');
  return fmt::format("peakmark-{}.json", name);
}

fs::path default_output(const Plan& plan) {
  fs::path path = default_output(masked(plan.name));
  if (!plan.shard) return path;
  return fmt::format("{}-{}of{}.json", path.stem().native(), plan.shard->number, plan.shard->count);
}

ResultsOutput::ResultsOutput(const fs::path& chosen, const fs::path& by_default,
                             const InputFiles& inputs)
    : wanted_(chosen.empty() ? by_default : chosen),
      path_(wanted_),
      is_chosen_(!chosen.empty()),
      spared_(inputs) {
  if (!chosen.empty()) spare_inputs("The results", chosen, inputs);
  if (has_content(chosen) && !is_stream(chosen) && stored_format(chosen) != kResultsFormat) {
    throw InputError(fmt::format(
        "The results would replace {}, which does not hold earlier results. Remove it, or choose "
        "another file with -o.",
        chosen.string()));
  }
  check_writable(wanted_);
  join_other_runs();
}

/// Under make -j, a run may start after one of the others has saved. So each holds a lock on the
/// folder, whose range starts at the time at which the first of them began, and ends with the range
/// of its name. The kernel drops it however the run ends.
void ResultsOutput::join_other_runs() {
  constexpr int kTimeBits = 43;
  constexpr std::size_t kNames = 1 << 19;
  const auto start = static_cast<off_t>(fs::hash_value(wanted_.filename()) % kNames) << kTimeBits;
  const off_t end = start + (off_t{1} << kTimeBits);
  folder_ = above_standard_streams(open(absolute(wanted_).parent_path().c_str(), O_RDONLY));
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start
  };
  if (fcntl(folder_.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
      lock.l_start > start) {
    since_ = std::min(since_, decltype(since_)(milliseconds(lock.l_start - start)));
  }
  const off_t from = start + std::chrono::ceil<milliseconds>(since_.time_since_epoch()).count();
  lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = from, .l_len = end - from};
  fcntl(folder_.get(), F_OFD_SETLK, &lock);
}

/// The lock keeps other runs off the name until the file there is new enough to do that itself.
void ResultsOutput::claim() {
  const auto is_replaceable = [&] {
    std::error_code ignored;
    const auto is_it = [&](const fs::path& input) { return equivalent(input, path_, ignored); };
    return std::chrono::file_clock::to_sys(fs::last_write_time(path_, ignored)) < since_ &&
           stored_format(path_) == kResultsFormat && std::ranges::none_of(spared_, is_it);
  };
  for (int number = 2; !claim_.is_open() && !is_stream(path_); ++number) {
    Descriptor file = above_standard_streams(open(path_.c_str(), O_WRONLY | O_CREAT, 0666));
    // Saving then says what is wrong.
    if (!file.is_open() && path_ == wanted_) return;
    if (!file.is_open() && !fs::exists(fs::symlink_status(path_))) return;
    const bool is_taken = flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file.is_open() && !is_taken && (!has_content(path_) || is_replaceable())) {
      claim_ = std::move(file);
    } else {
      path_.replace_filename(
          fmt::format("{}-{}{}", wanted_.stem().native(), number, wanted_.extension().native()));
    }
  }
}

std::unique_ptr<RecoveryFolder> ResultsOutput::prepare_recovery(const Results& start) const {
  // The default file lies in the job's own folder, which it may list or archive. That weighs less
  // in a container, whose temporary folder dies with it.
  const bool is_beside = is_chosen_ || container_limit_bytes();
  try {
    if (is_stream(wanted_)) return nullptr;
    return std::make_unique<RecoveryFolder>(wanted_, is_beside ? "" : record_parent_folder(),
                                            start);
  } catch (const InputError&) {
    // The file itself may still be writable.
    return nullptr;
  }
}

void ResultsOutput::keep(const Results& run, const CaseResult& finished) {
  if (is_stream(path_) || progress_ == Progress::given_up) return;
  if (progress_ == Progress::kept && append_case(path_, finished)) return;
  // At first, or if the job has removed the file. Slurm's cases join `run` only at its end.
  Results so_far = run;
  so_far.is_interrupted = true;
  if (so_far.cases.empty()) so_far.cases = {finished};
  claim();
  try {
    write_results(path_, so_far);
    progress_ = Progress::kept;
  } catch (const InputError&) {
    // The run goes on, and saving it has a way out.
    progress_ = Progress::given_up;
  }
}

void ResultsOutput::save(const Results& results) {
  claim();
  try {
    write_results(path_, results);
  } catch (const InputError& error) {
    if (claim_.is_open() && !has_content(path_)) unlink(path_.c_str());
    const std::string kept = rescue(results);
    if (kept.empty()) throw;
    throw InputError(fmt::format("{} The results are in {}.", error.what(), kept));
  }
}

void ResultsOutput::print_saved(const Terminal& out) const {
  std::error_code ignored;
  if (!fs::is_regular_file(path_, ignored)) return;
  if (path_ != wanted_) {
    out.line(
        fmt::format("{} was left alone: another run or program has written it.", wanted_.string()));
  }
  out.line(fmt::format("Saved {}. Draw it with: peakmark report {}", path_.string(),
                       shell_quoted(path_.native())));
}

}  // namespace peakmark
