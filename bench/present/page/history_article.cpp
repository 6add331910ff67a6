#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "model/json_writer.hpp"
#include "present/page/articles.hpp"
#include "present/page/figure_words.hpp"
#include "present/wording/history_wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxTrendCharts = 48;
constexpr std::size_t kMaxChanges = 1000;
constexpr std::size_t kMaxListedSeries = 3000;
constexpr std::size_t kMaxAcceptances = 100;

constexpr std::size_t kMaxNights = 1000;

std::string describe_rise(const ChangeRow& rise) {
  const bool has_range = rise.commits.find("..") != std::string::npos;
  return fmt::format("On {}, {} of {} rose from {} to {} ({}){}{}.", rise.night,
                     words_for({rise.series->metric}), rise.label, rise.before, rise.after,
                     rise.growth, has_range ? ", in commits " + rise.commits : "",
                     rise.notes.empty() ? "" : "; " + rise.notes);
}

std::string history_headline(const std::vector<Series>& series, const std::vector<ChangeRow>& rows,
                             std::size_t night_count) {
  if (const ChangeRow* const rise = latest_open_rise(rows)) return describe_rise(*rise);
  if (series.empty()) return "No case has a figure to follow.";
  if (night_count == 1) return "There is only one night so far.";
  return rows.empty() ? "No series has changed." : "Every change was a fall, or has been accepted.";
}

/// As device memory is for a program that has no GPU.
bool is_always_zero(const Series* series) {
  return std::ranges::none_of(series->values, [](double value) { return value > 0; });
}

/// Those with a rise that is still open, then those with any change; the latest first.
std::vector<const Series*> by_interest(const std::vector<Series>& series,
                                       const std::vector<ChangeRow>& rows) {
  std::map<const Series*, std::pair<bool, std::size_t>> ranks;
  for (const ChangeRow& row : rows) {
    ranks[row.series] =
        std::max(ranks[row.series], {row.is_open_rise(), row.change->point.index + 1});
  }
  std::vector<const Series*> sorted;
  sorted.reserve(series.size());
  for (const Series& one : series) sorted.push_back(&one);
  std::ranges::stable_sort(sorted, std::greater(), [&](const Series* one) { return ranks[one]; });
  return sorted;
}

void write_change(JsonWriter& json, const ChangeRow& row) {
  const ChangePoint& point = row.change->point;
  json.begin_object(kOneLine).field("night", row.night).field("label", row.label);
  json.field("metric", row.series->metric)
      .field("before", point.before)
      .field("after", point.after);
  json.field("growth", row.growth).field("commits", row.commits).field("notes", row.notes);
  json.field("is_open_rise", row.is_open_rise()).field("index", point.index);
  json.field("last_before", point.last_before).field("first_after", point.first_after).end();
}

void write_series(JsonWriter& json, const Track& track, const Series& series) {
  json.field("label", case_label(track.cases[series.case_index])).field("metric", series.metric);
  json.field("latest", series.values.back()).field("baseline_night", series.baseline_night);
  json.field("baseline",
             series.baseline_night ? series.values[*series.baseline_night] : std::nan(""));
  json.field("change_count", series.changes.size());
}

void write_history(JsonWriter& json, Room& room, const std::string& folder, const Track& track,
                   const std::vector<Series>& series) {
  const std::vector<ChangeRow> rows = change_rows(track, series);
  const ChangeRow* const rise = latest_open_rise(rows);
  json.field("headline", history_headline(series, rows, track.nights.size()));
  json.field("has_open_rise", rise != nullptr);
  json.field("detail", describe_track(track, series.size(), rows.size()) + ".");
  json.field("missing_shards", describe_missing_shards(track)).key("next_steps").begin_array();
  for (const NextStep& step :
       rise != nullptr ? next_steps(folder, track, *rise) : std::vector<NextStep>()) {
    json.begin_object().field("purpose", step.purpose).field("command", step.command).end();
  }
  json.end().key("changes").begin_array();
  const std::size_t change_count = room.take(kMaxChanges, rows.size(), "changes: the latest");
  for (std::size_t i = 1; i <= change_count; ++i) write_change(json, rows[rows.size() - i]);
  json.end().key("acceptances").begin_array();
  const std::vector<Acceptance>& acceptances = track.acceptances;
  const std::size_t accepted =
      room.take(kMaxAcceptances, acceptances.size(), "acceptances: the latest");
  for (std::size_t i = 1; i <= accepted; ++i)
    json.value(describe_acceptance(track, acceptances[acceptances.size() - i]));
  json.end();

  room.note(kMaxNights, track.nights.size(), "nights in the charts: the latest");
  const std::size_t first = track.nights.size() - std::min(kMaxNights, track.nights.size());
  json.field("first_night", first).key("nights").begin_array();
  for (std::size_t i = first; i < track.nights.size(); ++i) {
    const Entry& entry = track.nights[i].first();
    json.begin_object(kOneLine).field("date", date_of(entry)).field("started_at", entry.started_at);
    json.field("commit", entry.git ? entry.git->commit.substr(0, 10) : "");
    json.field("is_dirty", track.nights[i].is_dirty()).end();
  }
  std::vector<const Series*> sorted = by_interest(series, rows);
  const auto zeros =
      std::stable_partition(sorted.begin(), sorted.end(), std::not_fn(is_always_zero));
  const std::size_t drawn =
      room.take(kMaxTrendCharts, static_cast<std::size_t>(zeros - sorted.begin()),
                "series as charts: any that changed first; `report --case` picks others");
  json.end().key("charts").begin_array();
  for (std::size_t i = 0; i < drawn; ++i) {
    const Series& one = *sorted[i];
    write_series(json.begin_object(kOneLine), track, one);
    json.field("values", std::vector(one.values.begin() + static_cast<std::ptrdiff_t>(first),
                                     one.values.end()));
    json.key("changes").begin_array();
    for (const ChangeRow& row : rows) {
      if (row.series == &one && row.change->point.last_before >= first) write_change(json, row);
    }
    json.end().end();
  }
  sorted.resize(room.take(kMaxListedSeries, sorted.size(), "series in the table"));
  json.end().key("series").begin_array();
  for (const Series* one : sorted) {
    write_series(json.begin_object(kOneLine), track, *one);
    json.end();
  }
  json.end();
}

}  // namespace

Article history_article(std::string folder, const Track& track, SeriesChoice choice) {
  const auto write = [folder = std::move(folder), &track, choice = std::move(choice)](
                         JsonWriter& json, Room& room) {
    write_history(json, room, folder, track, series_of(track, choice));
  };
  return {"history", track_label(track.name), write};
}

}  // namespace peakmark
