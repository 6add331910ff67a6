#pragma once

#include <algorithm>
#include <string>

#include "suite/metric_key.hpp"

namespace peakmark {

/// For a sentence: "the peak heap", "the heap growth in phase write".
[[nodiscard]] inline std::string words_for(const MetricKey& figure) {
  std::string words = figure.metric;
  if (words.starts_with("peak_") || words.starts_with("heap_"))
    words.erase(std::min(words.find("_bytes"), words.size()));
  std::ranges::replace(words, '_', ' ');
  if (const std::size_t rss = words.find(" rss"); rss != std::string::npos)
    words.replace(rss, 4, " RSS");
  return "the " + words + (figure.phase ? " in phase " + *figure.phase : "");
}

}  // namespace peakmark
