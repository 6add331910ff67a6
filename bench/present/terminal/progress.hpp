#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "model/results.hpp"
#include "present/terminal/terminal.hpp"

namespace peakmark {

/// On a terminal, one line that is kept up to date and cleared at the end.
/// In a pipe or a log, a line for each finished case.
class Progress {
 public:
  Progress(Terminal out, std::size_t case_count) : out_(out), case_count_(case_count) {}
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void update(const std::string& label, double part_done);
  void finish_case(const CaseResult& result);
  /// A line that stays.
  void tell(const std::string& news) const;
  /// In place of update(), for cases that run elsewhere. A queue allows no guess at the time left.
  void show_queue(const std::string& state);

 private:
  using Clock = std::chrono::steady_clock;

  /// Empty until there is something to judge by.
  [[nodiscard]] std::string time_left() const;
  void note_done(double cases);

  Terminal out_;
  std::size_t case_count_;
  std::size_t finished_ = 0;
  double done_ = 0;  ///< In cases, with the part of the current one.
  Clock::time_point started_ = Clock::now();
  Clock::time_point done_at_;
  Clock::time_point drawn_at_;
  std::string queue_;
};

}  // namespace peakmark
