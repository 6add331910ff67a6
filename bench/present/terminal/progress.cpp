#include "present/terminal/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

Progress::~Progress() {
  if (out_.is_interactive()) out_.rewrite_line("");
}

void Progress::update(const std::string& label, double part_done) {
  note_done(static_cast<double>(finished_) + part_done);
  if (!out_.is_interactive() || Clock::now() - drawn_at_ < std::chrono::milliseconds(80)) return;
  drawn_at_ = Clock::now();
  out_.rewrite_line(fmt::format("[{}/{}] {}{}", finished_ + 1, case_count_, label, time_left()));
}

void Progress::finish_case(const CaseResult& result) {
  note_done(static_cast<double>(++finished_));
  if (out_.is_interactive()) return;
  out_.line(fmt::format("[{}/{}] {}: {}{}", finished_, case_count_, case_label(result),
                        name_of(result.outcome.status), time_left()));
}

void Progress::tell(const std::string& news) const {
  if (out_.is_interactive()) out_.rewrite_line("");
  out_.lines("", news);
}

void Progress::show_queue(const std::string& state) {
  const std::string text = fmt::format("[{}/{}] Tasks: {}", finished_, case_count_, state);
  if (out_.is_interactive()) {
    out_.rewrite_line(text);
  } else if (state != queue_) {
    out_.line(text);
  }
  queue_ = state;
}

void Progress::note_done(double cases) {
  if (cases == done_) return;
  done_ = cases;
  done_at_ = Clock::now();
}

std::string Progress::time_left() const {
  if (done_ == 0 || finished_ == case_count_ || !queue_.empty()) return "";
  using Seconds = std::chrono::duration<double>;
  const double total =
      Seconds(done_at_ - started_).count() / done_ * static_cast<double>(case_count_);
  const double left = std::max(1.0, std::ceil(total - Seconds(Clock::now() - started_).count()));
  return fmt::format(", about {} left",
                     left < 60 ? fmt::format("{} s", left) : format_seconds(left));
}

}  // namespace peakmark
