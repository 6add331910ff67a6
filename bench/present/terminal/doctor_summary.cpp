#include "present/terminal/doctor_summary.hpp"

#include <fmt/format.h>

#include "profile/enum_names.hpp"

namespace peakmark {

void print_topics(const Terminal& out, const std::vector<doctor::Topic>& topics) {
  constexpr std::array kStyles = {Style::plain, Style::warning, Style::fault};
  constexpr std::size_t kStateWidth = 11;
  constexpr std::size_t kTitleWidth = 17;
  for (const doctor::Topic& topic : topics) {
    if (&topic != &topics.front()) out.line();
    out.line(topic.title, Style::bold);
    for (const doctor::Finding& finding : topic.findings) {
      out.write(fmt::format("  {:{}}", name_of(finding.state), kStateWidth - 2),
                kStyles.at(static_cast<std::size_t>(finding.state)));
      out.line(fmt::format("{:{}}{}", finding.name, kTitleWidth, finding.detail));
      out.lines(std::string(kStateWidth + kTitleWidth, ' '), finding.remedy);
    }
  }
}

}  // namespace peakmark
