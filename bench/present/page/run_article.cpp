#include <algorithm>

#include "base/errors.hpp"
#include "present/page/articles.hpp"
#include "present/page/charts.hpp"
#include "present/page/checks_json.hpp"
#include "present/page/family.hpp"
#include "present/page/profile_json.hpp"
#include "present/page/run_json.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxProfiles = 4;

bool is_profile(const Results& results) {
  return results.cases.size() == 1 && !results.cases[0].profile.processes.empty();
}

Cases cases_to_detail(const Results& results, Room& room) {
  Cases cases;
  for (const CaseResult& result : results.cases) {
    if (result.profile.has_stacks || is_profile(results)) cases.push_back(&result);
  }
  std::ranges::stable_sort(cases, std::greater(),
                           [](const CaseResult* result) { return rank_by_interest(*result); });
  cases.resize(
      room.take(kMaxProfiles, cases.size(),
                "profiles: any that failed, then the highest peaks; `report --case` picks others"));
  return cases;
}

/// A file that can be read can be drawn, even if a later version wrote its assertions.
std::vector<AssertionCheck> checks_of(const Results& results) {
  try {
    return check_assertions(results);
  } catch (const InputError& error) {
    return {{.text = "The saved assertions", .why_not_checked = error.what()}};
  }
}

}  // namespace

Article run_article(std::string title, const Results& results, Quoting quoting) {
  const auto write = [&results, quoting](JsonWriter& json, Room& room) {
    json.field("headline",
               is_profile(results) ? profile_headline(results.cases[0]) : sweep_headline(results));
    write_run_fields(json, room, results);
    write_checks(json, room, checks_of(results));
    Sources sources = quoting == Quoting::source_lines ? Sources(results.started_at) : Sources();
    const Cases cases = cases_to_detail(results, room);
    json.key("profiles").begin_array();
    for (const CaseResult* result : cases)
      write_profile_detail(json, room, cases.size(), *result, sources);
    json.end();
  };
  return {is_profile(results) ? "profile" : "sweep", std::move(title), write};
}

}  // namespace peakmark
