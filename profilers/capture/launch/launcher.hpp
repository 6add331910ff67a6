#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "profile/capture_options.hpp"
#include "spawn/protocol.hpp"

namespace peakmark {

/// A command that runs under the launcher program, which is the root of its tree.
class Launcher {
 public:
  /// `variables` and `signal_mask` are for the command alone.
  Launcher(const CaptureOptions& options, const std::map<std::string, std::string>& variables,
           const std::filesystem::path& record_folder, const sigset_t& signal_mask);
  ~Launcher();
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;

  /// Sleeps until there is news, one of `others` is readable, or the time has come.
  /// Throws LaunchError if the command could not be started.
  void wait(std::int64_t until_ns, std::array<int, 2> others = {-1, -1});
  void pass_on(int signal_number) const;
  void leave_running();

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool has_tree_ended() const { return !socket_.is_open(); }
  [[nodiscard]] const std::optional<spawn::Report>& start() const { return start_; }
  [[nodiscard]] const std::optional<spawn::Report>& end() const { return end_; }
  /// The command and every orphan, as they ended.
  [[nodiscard]] const std::vector<spawn::Report>& ended() const { return ended_; }
  [[nodiscard]] std::string output_tail();

 private:
  void read_reports();
  void read_output();

  const CaptureOptions& options_;
  int pid_ = 0;
  Descriptor socket_;
  Descriptor output_;
  std::string output_tail_;
  bool is_left_running_ = false;
  std::optional<spawn::Report> start_;
  std::optional<spawn::Report> end_;
  std::vector<spawn::Report> ended_;
};

}  // namespace peakmark
