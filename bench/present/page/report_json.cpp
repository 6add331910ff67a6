#include "present/page/report_json.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/summary.hpp"

namespace peakmark {

std::size_t Room::share_of(std::size_t most) const {
  return std::max<std::size_t>(1, most / article_count_);
}

void Room::note(std::size_t shown, std::size_t total, std::string_view what) {
  if (shown < total) notes_.push_back(fmt::format("Shows {} of {} {}.", shown, total, what));
}

std::size_t Room::take(std::size_t most, std::size_t total, std::string_view what) {
  note(share_of(most), total, what);
  return std::min(share_of(most), total);
}

void write_report_json(const TextSink& sink, const Report& report) {
  JsonWriter json(sink);
  json.begin_object().field("lead", report.lead);
  json.field("chart_folder", report.chart_folder).field("chart_format", report.chart_format);
  json.key("articles").begin_array();
  for (const Article& article : report.articles) {
    const auto alike = std::ranges::count(report.articles, article.kind, &Article::kind);
    Room room(static_cast<std::size_t>(alike));
    json.begin_object().field("kind", article.kind).field("title", article.title);
    article.write(json, room);
    json.field("folded", room.notes()).end();
  }
  json.end().end();
}

void write_figure(JsonWriter& json, const std::vector<double>& values) {
  if (values.empty()) {
    json.null();
    return;
  }
  const auto [low, high] = std::ranges::minmax(values);
  json.begin_object().field("median", median(values)).field("low", low).field("high", high).end();
}

}  // namespace peakmark
