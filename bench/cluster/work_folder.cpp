#include "cluster/work_folder.hpp"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "base/errors.hpp"
#include "cluster/fingerprint.hpp"
#include "model/files.hpp"

namespace peakmark {

namespace fs = std::filesystem;

WorkFolder::WorkFolder(const fs::path& path, bool resumes) : path_(fs::absolute(path)) {
  const auto refuse = [&](std::string_view complaint) {
    throw InputError(fmt::format("The folder {} {}", path.string(), complaint));
  };
  const auto cannot_make = [&] {
    refuse(fmt::format("for Slurm's tasks cannot be made: {}.", std::strerror(errno)));
  };
  // Private, because it holds the variables that a suite sets.
  const bool is_new = mkdir(path_.c_str(), S_IRWXU) == 0;
  if (!is_new && errno != EEXIST) cannot_make();
  std::error_code ignored;
  if (!is_new && !exists(lock_file(), ignored) && !is_empty(path_, ignored)) {
    refuse("is in the way, and is not peakmark's. Move it, or save the results elsewhere.");
  }
  lock_ = Descriptor(open(lock_file().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock_.is_open()) cannot_make();
  // Some cluster file systems have no locks, and the run then goes on without.
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    refuse("is in use by another run. Wait for it, or save the results elsewhere.");
  }
  if (!resumes && job()) {
    refuse("holds a run that did not finish. Add --resume to finish it, or remove the folder.");
  }
}

fs::path WorkFolder::results_of(const Case& spec) const {
  return path_ / fmt::format("case-{}.json", fingerprint({&spec, 1}));
}

std::optional<JobId> WorkFolder::job() const {
  if (!exists(path_ / "job")) return std::nullopt;
  return read_file(path_ / "job", 1000);
}

void WorkFolder::set_job(const JobId& job) const {
  write_atomically(path_ / "job", [&](const TextSink& sink) { sink(job); });
}

void WorkFolder::remove() {
  // NFS cannot remove a folder in which a file is open.
  lock_ = Descriptor();
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace peakmark
