#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/json_writer.hpp"

namespace peakmark {

/// An article's share of the page, which has a bounded size, and its account of what it left out.
class Room {
 public:
  explicit Room(std::size_t article_count) : article_count_(article_count) {}

  /// Of something that the articles of its kind have at most `most` of. Never 0.
  [[nodiscard]] std::size_t share_of(std::size_t most) const;
  /// Notes "Shows 3 of 8 `what`.", unless that is all of them.
  void note(std::size_t shown, std::size_t total, std::string_view what);
  /// How many of `total` fit, after noting any that do not.
  [[nodiscard]] std::size_t take(std::size_t most, std::size_t total, std::string_view what);

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::size_t article_count_;
  std::vector<std::string> notes_;
};

/// A part of the page with an answer of its own.
struct Article {
  std::string kind;  ///< The name of its template.
  std::string title;
  /// Adds its fields to the object that is open.
  std::function<void(JsonWriter&, Room&)> write;
};

struct Report {
  std::vector<Article> articles;
  std::string lead;          ///< An answer that spans the articles; may be empty.
  std::string chart_folder;  ///< Where each chart is also saved; empty for nowhere.
  std::string chart_format;
};

/// All that the page says, for reports/peakmark to draw. Only the renderer of the same version
/// reads it, so it is no public format.
void write_report_json(const TextSink& sink, const Report& report);

/// The median and the range of some repeats, or null if there are none.
void write_figure(JsonWriter& json, const std::vector<double>& values);

}  // namespace peakmark
