#include "present/terminal/live_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "present/terminal/blamed_lines.hpp"
#include "present/wording/chosen_wording.hpp"
#include "present/wording/growth_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

/// A line's growth is over this time, or over the later half of a briefer job.
constexpr double kRecentSeconds = 10;

std::string describe_footprint(double bytes, double peak_bytes,
                               std::optional<std::int64_t> limit_bytes) {
  std::string text = "footprint " + format_bytes(bytes);
  if (limit_bytes > 0) {
    const auto limit = static_cast<double>(*limit_bytes);
    text += fmt::format(", {:.0f}% of the limit of {}", bytes / limit * 100, format_bytes(limit));
  }
  return text + ", peak " + format_bytes(peak_bytes);
}

/// The highest in each of `count` equal parts of the run. A point looks back to the one before.
std::vector<double> footprint_columns(const std::vector<TimelinePoint>& points, std::size_t count) {
  std::vector<double> columns(count);
  std::size_t from = 0;
  for (const TimelinePoint& point : points) {
    const double share = point.seconds / std::max(points.back().seconds, 1e-9);
    const auto to =
        std::min(static_cast<std::size_t>(share * static_cast<double>(count)), count - 1);
    for (std::size_t column = std::exchange(from, to); column <= to; ++column) {
      columns[column] =
          std::max(columns[column], static_cast<double>(point.footprint_bytes.value_or(0)));
    }
  }
  return columns;
}

void print_footprint_chart(const Terminal& out, const std::vector<TimelinePoint>& points,
                           double top_bytes, std::size_t rows) {
  constexpr std::array kEighths = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t kScaleWidth = 12;
  if (out.width() <= kScaleWidth + 1) return;
  const std::vector<double> columns = footprint_columns(points, out.width() - kScaleWidth - 1);
  for (std::size_t row = rows; row-- > 0;) {
    const std::string scale = row + 1 == rows ? format_bytes(top_bytes) : (row == 0 ? "0" : "");
    out.write(fmt::format("{:>{}} ", scale, kScaleWidth - 1), Style::dim);
    std::string bars;
    for (const double bytes : columns) {
      const double height = bytes / std::max(top_bytes, 1.0) * static_cast<double>(rows);
      const double eighths = std::ceil((height - static_cast<double>(row)) * 8);
      bars += kEighths.at(static_cast<std::size_t>(std::clamp(eighths, 0.0, 8.0)));
    }
    out.line(bars);
  }
}

/// The leak suspects first, and then those that hold most now.
std::vector<BlamedLine> live_lines(const Profile& profile,
                                   const std::vector<GrowingSite>& growing) {
  if (profile.timelapse.empty()) return {};
  // Only the last moment has the smallest stacks, so it cannot be set against another.
  const std::vector<double>& seconds = profile.timelapse.seconds;
  const double now = seconds[seconds.size() - std::min<std::size_t>(seconds.size(), 2)];
  const double before = recorded_seconds(profile, std::max(now - kRecentSeconds, now / 2));
  const auto key_of = [](const BlamedLine& line) {
    return std::pair(line.label, line_identity(line.blame()));
  };
  std::map<std::pair<std::string, FrameIdentity>, double> gains;
  for (const BlamedLine& line :
       chosen_lines(profile.stacks, chosen_sites(profile, {before, now}))) {
    gains[key_of(line)] = line.bytes;
  }

  std::vector<BlamedLine> lines = growth_lines(profile.stacks, growing);
  constexpr std::size_t kMostSuspects = 2;
  lines.resize(std::min(lines.size(), kMostSuspects));
  const std::vector<BlamedLine> suspects = lines;
  for (BlamedLine& line : lines) {
    line.label = "leak?";
    line.note.clear();
  }
  for (BlamedLine& line :
       chosen_lines(profile.stacks, chosen_sites(profile, {.at_seconds = kLatestSeconds}))) {
    if (std::ranges::count(suspects, key_of(line), key_of) != 0) continue;
    const double gain = gains[key_of(line)];
    if (line.blame() != nullptr && std::abs(gain) > std::max(line.bytes / 1000, 65536.0))
      line.share = format_rate(gain / (now - before));
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace

void print_live_summary(const Terminal& out, const CaseResult& result, std::size_t rows) {
  const std::vector<TimelinePoint>& timeline = result.profile.timeline;
  const Metrics metrics = summarize(result).metrics;
  const std::optional<double> peak_bytes = value_of(metrics, metric::kPeakFootprint);
  const std::optional<std::int64_t> limit = footprint_limit_of(result);
  const bool has_footprint = peak_bytes && !timeline.empty() && timeline.back().footprint_bytes;
  const auto bytes = static_cast<double>(has_footprint ? *timeline.back().footprint_bytes : 0);

  const std::vector<GrowingSite> growing = growing_sites(result);
  const std::string time = growing.empty() ? "" : describe_time_to_limit(growing[0]);

  const std::string title =
      fmt::format("── {}, {} ", shortened(case_label(result), 30),
                  format_metric(metric::kWall, value_of(metrics, metric::kWall)));
  const std::string ending = time.empty() ? "" : fmt::format(" a leak {} ──", time);
  const std::size_t used = std::min(display_width(title + ending), out.width());
  out.write(fmt::format("{}{:─^{}}", title, "", std::max<std::size_t>(out.width() - used, 1)),
            Style::dim);
  out.line(ending, Style::warning);
  const bool is_near_limit = limit && bytes > 0.9 * static_cast<double>(*limit);
  out.line(has_footprint ? describe_footprint(bytes, *peak_bytes, limit) : "footprint not measured",
           is_near_limit ? Style::fault : Style::bold);
  const std::size_t chart_rows = has_footprint ? rows / 4 : 0;
  if (chart_rows > 0) print_footprint_chart(out, timeline, *peak_bytes, chart_rows);
  std::vector<BlamedLine> lines = live_lines(result.profile, growing);
  lines.resize(std::min(lines.size(), rows - std::min(rows, chart_rows + 2)));
  print_blamed_lines(out, lines);
}

FootprintLog::FootprintLog(Terminal out, const CaseResult& at_start, double first_seconds,
                           double longest_gap_seconds)
    : out_(out),
      name_(shortened(case_label(at_start), 40)),
      limit_bytes_(footprint_limit_of(at_start)),
      next_seconds_(first_seconds),
      longest_gap_seconds_(longest_gap_seconds) {}

void FootprintLog::note(double seconds, std::int64_t bytes, std::int64_t peak_bytes) {
  if (seconds < next_seconds_ || bytes == 0) return;
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  next_seconds_ = seconds + std::min(seconds, longest_gap_seconds_);
  const std::string text =
      fmt::format("peakmark: {}, {}: {}", name_, format_seconds(seconds),
                  describe_footprint(static_cast<double>(bytes), static_cast<double>(peak_bytes),
                                     limit_bytes_));
  try {
    writing_ = std::async(std::launch::async, [out = out_, text] { out.line(text); });
  } catch (const std::system_error&) {
    // The job has used up the threads. It matters more than this line.
  }
}

}  // namespace peakmark
