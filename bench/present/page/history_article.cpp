#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "present/page/article_parts.hpp"
#include "present/page/articles.hpp"
#include "present/wording/history_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

// For all the articles of this kind together.
constexpr std::size_t kMaxTrendCharts = 48;
constexpr std::size_t kMaxChanges = 1000;
constexpr std::size_t kMaxListedSeries = 3000;
constexpr std::size_t kMaxAcceptances = 100;

constexpr std::size_t kMaxNights = 1000;

std::string describe_rise(const ChangeRow& rise) {
  const std::string& name = rise.series->metric;
  const bool has_range = rise.commits.find("..") != std::string::npos;
  return fmt::format("On {}, {} of {} rose from {} to {} ({}){}{}.", rise.night, words_for({name}),
                     rise.label, format_metric(name, rise.change->point.before),
                     format_metric(name, rise.change->point.after), rise.growth,
                     has_range ? ", in commits " + rise.commits : "",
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
  std::vector<const Series*> sorted = pointers_to(series);
  std::ranges::stable_sort(sorted, std::greater(), [&](const Series* one) { return ranks[one]; });
  std::stable_partition(sorted.begin(), sorted.end(), std::not_fn(is_always_zero));
  return sorted;
}

double baseline_of(const Series& series) {
  return series.baseline_night ? series.values[*series.baseline_night] : std::nan("");
}

Table latest_table(const Track& track, const std::vector<const Series*>& series) {
  Table table{{{"case"}, {"metric"}}};
  for (const char* title : {"baseline", "latest", "changes"})
    table.columns.push_back({title, Align::right});
  for (const Series* one : series) {
    const auto cell = [&](double value) {
      return std::isnan(value) ? Cell{"no figure", Style::dim} : metric_cell(one->metric, value);
    };
    table.rows.push_back({Cell{case_label(track.cases[one->case_index])}, Cell{one->metric},
                          cell(baseline_of(*one)), cell(one->values.back()),
                          metric_cell("changes", static_cast<double>(one->changes.size()))});
  }
  return table;
}

/// What the pointer shows for each night from the `first` on: its figure, and how that changed.
void write_readings(PageWriter& page, const Series& series, std::size_t first) {
  page.key("readings").begin_array();
  for (std::size_t night = first; night < series.values.size(); ++night) {
    const double value = series.values[night];
    const double before = night > 0 ? series.values[night - 1] : std::nan("");
    page.begin_array().value(std::isnan(value) ? "no figure" : format_metric(series.metric, value));
    page.value(before > 0 && !std::isnan(value)
                   ? fmt::format("{:+.1f}%", 100 * (value / before - 1))
                   : "");
    page.end();
  }
  page.end();
}

void write_trends(PageWriter& page, const Track& track, std::vector<const Series*> series,
                  const std::vector<ChangeRow>& rows, std::size_t first) {
  std::erase_if(series, is_always_zero);
  page.keep_first(series, kMaxTrendCharts,
                  "series as charts: any that changed first; `report --case` picks others");
  page.list_field("charts", series, [&](const Series* one) {
    page.field("label", case_label(track.cases[one->case_index])).field("metric", one->metric);
    page.field("unit", name_of(unit_of(one->metric))).field("baseline", baseline_of(*one));
    page.field("values", std::vector(one->values.begin() + static_cast<std::ptrdiff_t>(first),
                                     one->values.end()));
    write_readings(page, *one, first);
    std::vector<ChangeRow> own;
    std::ranges::copy_if(rows, std::back_inserter(own), [&](const ChangeRow& row) {
      return row.series == one && row.change->point.last_before >= first;
    });
    page.list_field("changes", own, [&](const ChangeRow& row) {
      const ChangePoint& point = row.change->point;
      page.field("last_before", point.last_before).field("first_after", point.first_after);
      page.field("is_rise", point.after > point.before).field("is_open_rise", row.is_open_rise());
      page.field("growth", row.growth).field("commits", row.commits);
    });
  });
}

void write_history(PageWriter& page, const std::string& folder, const Track& track,
                   const SeriesChoice& choice) {
  const std::vector<Series> series = series_of(track, choice);
  const std::vector<ChangeRow> rows = change_rows(track, series);
  const ChangeRow* const rise = latest_open_rise(rows);
  page.field("headline", history_headline(series, rows, track.nights.size()));
  page.field("detail", describe_track(track, series.size(), rows.size()) + ".");
  page.field("missing_shards", describe_missing_shards(track));
  page.object_field("next_steps",
                    rise != nullptr ? next_steps(folder, track, *rise) : std::vector<NextStep>());

  Table changes = change_table({rows.rbegin(), rows.rend()});
  page.keep_first(changes.rows, kMaxChanges, "changes: the latest");
  page.table_field("changes", changes);
  std::vector<std::string> acceptances;
  for (const Acceptance& one : track.acceptances)
    acceptances.push_back(describe_acceptance(track, one));
  std::ranges::reverse(acceptances);
  page.keep_first(acceptances, kMaxAcceptances, "acceptances: the latest");
  page.field("acceptances", acceptances);

  // Each article may have as many nights.
  const std::size_t first =
      track.nights.size() - page.take(kMaxNights * page.articles_of_kind, track.nights.size(),
                                      "nights in the charts: the latest");
  page.field("first_night", first);
  write_nights(page, track, series, choice, first);
  std::vector<const Series*> sorted = by_interest(series, rows);
  write_trends(page, track, sorted, rows, first);
  page.keep_first(sorted, kMaxListedSeries, "series in the table");
  page.table_field("latest", latest_table(track, sorted));
}

}  // namespace

Article history_article(std::string folder, const Track& track, SeriesChoice choice) {
  const auto write = [folder = std::move(folder), &track, choice = std::move(choice)](
                         PageWriter& page) { write_history(page, folder, track, choice); };
  return {"history", track_label(track.name), write};
}

}  // namespace peakmark
