#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "history/stored_cases.hpp"
#include "present/page/article_parts.hpp"
#include "present/page/articles.hpp"
#include "present/wording/history_wording.hpp"

namespace peakmark {
namespace {

/// For all the articles of this kind together. Each takes reading two results files.
constexpr std::size_t kMaxComparedNights = 20;

bool has_results(const Night& night) {
  return std::ranges::all_of(night.entries, [](const Entry& entry) {
    std::error_code is_absent;
    return std::filesystem::exists(entry.results_file, is_absent);
  });
}

/// The nights in which a level changed, and then the others; the latest first.
std::set<std::size_t> nights_to_compare(const Track& track, const std::vector<Series>& series,
                                        std::size_t first, std::size_t most) {
  std::set<std::size_t> changed;
  for (const Series& one : series) {
    for (const Change& change : one.changes) changed.insert(change.point.index);
  }
  std::vector<std::size_t> nights;
  for (std::size_t night = track.nights.size(); night-- > std::max<std::size_t>(first, 1);) {
    if (has_results(track.nights[night]) && has_results(track.nights[night - 1]))
      nights.push_back(night);
  }
  keep_highest(nights, most,
               [&](std::size_t night) { return changed.contains(night) ? 1.0 : 0.0; });
  return {nights.begin(), nights.end()};
}

void write_night_comparison(PageWriter& page, const Track& track, std::size_t night,
                            const SeriesChoice& choice) {
  std::set<std::string> warnings;
  const auto results_of = [&](std::size_t index) {
    std::vector<CaseOrigin> origins;
    for (const Entry& entry : track.nights[index].entries) {
      for (const Reading& reading : entry.readings) {
        const CaseInNight source{index, &entry, &reading};
        if (track.cases[reading.case_index].matches(choice.case_words))
          origins.push_back({source, source, source});
      }
    }
    Results results = stored_results(track, origins, track.nights[night].first(), {}, warnings);
    // They may span cases that were not chosen, and say nothing of the night before.
    for (CaseResult& result : results.cases) result.expectations.assertions.clear();
    return results;
  };
  const Results base = results_of(night - 1);
  const Results candidate = results_of(night);
  Comparison comparison =
      compare(base, candidate, {.tolerances = choice.tolerances, .is_part_of_a_gate = true});
  comparison.warnings.insert(comparison.warnings.end(), warnings.begin(), warnings.end());

  std::vector<std::string> notes = std::exchange(page.left_out, {});
  page.key("comparison").begin_object();
  comparison_article("", comparison, base, candidate).write(page);
  page.field("left_out", std::exchange(page.left_out, std::move(notes))).end();
}

/// Empty if one of the two nights has no file, or several.
std::string comparing_command(const Track& track, std::size_t night) {
  if (night == 0) return "";
  const std::array sides = {&track.nights[night - 1], &track.nights[night]};
  for (const Night* side : sides) {
    if (side->entries.size() != 1 || !has_results(*side)) return "";
  }
  return fmt::format("peakmark report --baseline {} {}",
                     shell_quoted(sides[0]->first().results_file.string()),
                     shell_quoted(sides[1]->first().results_file.string()));
}

}  // namespace

void write_nights(PageWriter& page, const Track& track, const std::vector<Series>& series,
                  const SeriesChoice& choice, std::size_t first) {
  const std::set<std::size_t> compared =
      nights_to_compare(track, series, first, page.share_of(kMaxComparedNights));
  // Together they take no more room than one comparison may.
  const std::size_t articles = page.articles_of_kind;
  page.articles_of_kind *= std::max<std::size_t>(compared.size(), 1);
  page.key("nights").begin_array();
  for (std::size_t night = first; night < track.nights.size(); ++night) {
    const Entry& entry = track.nights[night].first();
    page.begin_object(kOneLine).field("date", date_of(entry)).field("started_at", entry.started_at);
    page.field("label", night_label(entry)).field("is_dirty", track.nights[night].is_dirty());
    page.field("commit", entry.git ? entry.git->commit.substr(0, 10) : "");
    page.field("command", comparing_command(track, night));
    if (compared.contains(night)) write_night_comparison(page, track, night, choice);
    page.end();
  }
  page.end();
  page.articles_of_kind = articles;
}

}  // namespace peakmark
