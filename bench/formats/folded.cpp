// Folded stacks: a line of "outermost;innermost FIGURE" for each chain of function names.

#include <algorithm>
#include <utility>

#include "formats/format_table.hpp"
#include "formats/frame_name.hpp"
#include "formats/numbering.hpp"

namespace peakmark {
namespace {

/// The format has no way to escape anything.
std::string folded_name(const Frame& frame) {
  std::string name = on_one_line(frame_name(frame));
  std::ranges::replace(name, ';', ':');
  // Readers take a number after a space for a figure of their differential format.
  const std::size_t before_number = name.find_last_not_of("0123456789.");
  if (before_number != std::string::npos && name[before_number] == ' ') name[before_number] = '_';
  return name;
}

/// The stacks with their lines and addresses left out, so that more of them are the same.
class NameChains {
 public:
  static constexpr std::size_t kNone = SIZE_MAX;

  explicit NameChains(const StackTable& table) {
    std::vector<std::size_t> frame_names;
    frame_names.reserve(table.frames.size());
    for (const Frame& frame : table.frames) {
      frame_names.push_back(names_.number_of(folded_name(frame)));
    }
    for (const StackNode& node : table.nodes) {
      chains_.push_back(links_.number_of({chain_of(node.caller), frame_names[node.frame]}));
    }
  }

  [[nodiscard]] std::size_t chain_of(StackId stack) const {
    return stack == kNoStack ? kNone : chains_[stack];
  }

  [[nodiscard]] std::string text_of(std::size_t chain) const {
    if (chain == kNone) return std::string(kNoStackName);
    std::vector<std::size_t> names;
    for (; chain != kNone; chain = links_[chain].first) names.push_back(links_[chain].second);
    std::ranges::reverse(names);
    std::string text;
    for (const std::size_t name : names) text.append(text.empty() ? "" : ";").append(names_[name]);
    return text;
  }

 private:
  Numbering<std::string> names_;
  Numbering<std::pair<std::size_t, std::size_t>> links_;  ///< The caller's chain, and a name.
  std::vector<std::size_t> chains_;
};

}  // namespace

void write_folded(const Selection& selection, const TextSink& sink) {
  const NameChains chains(selection.only_case().profile.stacks);
  std::map<std::size_t, std::uint64_t> totals;
  for (const Site* site : selection.sites) {
    const auto figure = static_cast<std::uint64_t>(figure_of(*site, selection.measure));
    if (figure > 0) totals[chains.chain_of(site->stack)] += figure;
  }
  for (const auto& [chain, total] : totals) {
    sink(chains.text_of(chain) + " " + std::to_string(total) + "\n");
  }
}

}  // namespace peakmark
