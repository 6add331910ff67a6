#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/assertions.hpp"
#include "model/json_writer.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

/// Keeps the `count` that rank highest, in their order. Of equals, the first are kept.
template <typename Item>
void keep_highest(std::vector<Item>& items, std::size_t count, const auto& rank_of) {
  std::vector<std::pair<double, std::size_t>> ranks;
  ranks.reserve(items.size());
  for (const Item& item : items) ranks.emplace_back(-rank_of(item), ranks.size());
  std::ranges::sort(ranks);
  ranks.resize(std::min(count, ranks.size()));
  std::ranges::sort(ranks, {}, [](const auto& rank) { return rank.second; });
  std::vector<Item> kept;
  kept.reserve(ranks.size());
  for (const auto& [rank, index] : ranks) kept.push_back(std::move(items[index]));
  items = std::move(kept);
}

/// Writes all that the page says, for reports/peakmark to draw. Only the renderer of the same
/// version reads it, so it is no public format. A page has a bounded size: each `most` is a limit
/// that the articles of one kind share.
class PageWriter : public JsonWriter {
 public:
  using JsonWriter::JsonWriter;

  /// This article's. Never 0.
  [[nodiscard]] std::size_t share_of(std::size_t most) const;
  /// How many of `total` fit. Unless that is all, it notes "Shows 3 of 8 `what`."
  std::size_t take(std::size_t most, std::size_t total, std::string_view what);
  void keep_first(auto& items, std::size_t most, std::string_view what) {
    items.resize(take(most, items.size(), what));
  }

  void cells_field(std::string_view name, const std::vector<Cell>& cells);
  void table_field(std::string_view name, const Table& table);
  /// How many were checked, and those that did not plainly hold.
  void assertions_field(const std::vector<AssertionCheck>& checks);
  void warnings_field(std::vector<std::string> warnings);

  std::size_t articles_of_kind = 1;
  std::vector<std::string> left_out;  ///< This article's notes.
};

/// The median of some repeats, with their range as its note.
[[nodiscard]] Cell repeats_cell(std::string_view metric_name, const std::vector<double>& values);

/// A part of the page with an answer of its own.
struct Article {
  std::string kind;  ///< The name of its template.
  std::string title;
  /// Adds its fields to the object that is open.
  std::function<void(PageWriter&)> write;
};

}  // namespace peakmark
