#pragma once

#include <string>
#include <vector>

#include "present/page/report_json.hpp"

namespace peakmark {

struct Page {
  std::string html;
  std::vector<std::string> warnings;
};

/// Draws with the first Python that has matplotlib and Jinja2. Throws InputError if none has.
[[nodiscard]] Page render_page(const Report& report);

}  // namespace peakmark
