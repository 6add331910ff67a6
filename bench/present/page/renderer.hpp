#pragma once

#include <string>
#include <vector>

#include "present/page/page_writer.hpp"

namespace peakmark {

struct Report {
  std::vector<Article> articles;
  std::string lead;          ///< An answer that spans the articles; may be empty.
  std::string chart_folder;  ///< Where each chart is also saved; empty for nowhere.
  std::string chart_format;
};

struct Page {
  std::string html;
  std::vector<std::string> warnings;
};

/// Draws with the first Python that has matplotlib and Jinja2. Throws InputError if none has.
[[nodiscard]] Page render_page(const Report& report);

}  // namespace peakmark
