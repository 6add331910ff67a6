#include "history/history.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <random>

#include "model/names.hpp"

namespace peakmark {
namespace {

std::time_t seconds_of_id(const std::string& id) {
  std::tm parts{};
  strptime(time_of_id(id).c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  return timegm(&parts);
}

std::string commit_of(const Entry& entry) { return entry.git ? entry.git->commit : ""; }

}  // namespace

bool Night::is_dirty() const {
  return std::ranges::any_of(entries,
                             [](const Entry& entry) { return entry.git && entry.git->is_dirty; });
}

CaseName case_name_of(const CaseResult& result) {
  return {result.name, result.params, result.allocator.name};
}

std::string case_label(const CaseName& name) {
  return case_label(name.name, name.params, name.allocator);
}

std::string track_label(const TrackName& name) { return name.suite + " on " + name.machine; }

std::string key_of(const CaseName& name) {
  const auto [case_name, params, allocator] = case_identity(name.name, name.params, name.allocator);
  std::string key = case_name + '\0' + allocator;
  for (const auto& [parameter, value] : params) {
    key.append(1, '\0').append(parameter).append(1, '\0').append(value);
  }
  return key;
}

bool matches(const CaseName& name, const std::string& words) {
  return matches_words(name.name, name.params, name.allocator, words);
}

std::size_t add_case(Track& track, const CaseName& name) {
  const auto [found, is_new] = track.case_indices.try_emplace(key_of(name), track.cases.size());
  if (is_new) track.cases.push_back(name);
  return found->second;
}

std::string new_id() {
  using namespace std::chrono;
  const auto now = duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
  return fmt::format("{:%Y%m%dT%H%M%S}.{:06}Z-{:08x}", fmt::gmtime(now / 1'000'000),
                     now % 1'000'000, std::random_device()());
}

bool is_id(std::string_view text) {
  constexpr std::string_view kShape = "99999999T999999.999999Z-ffffffff";
  return std::ranges::equal(text, kShape, [](char c, char shape) {
    const bool is_digit = c >= '0' && c <= '9';
    if (shape == 'f') return is_digit || (c >= 'a' && c <= 'f');
    return shape == '9' ? is_digit : c == shape;
  });
}

std::string time_of_id(std::string_view id) {
  return fmt::format("{}-{}-{}:{}:{}Z", id.substr(0, 4), id.substr(4, 2), id.substr(6, 5),
                     id.substr(11, 2), id.substr(13, 2));
}

std::size_t night_to_join(const std::vector<Night>& nights, const Entry& entry) {
  constexpr std::time_t kLongestNightSeconds = 12 * 3600;
  if (entry.shard_count == 1) return nights.size();
  for (std::size_t i = nights.size(); i-- > 0;) {
    const Entry& first = nights[i].first();
    const std::time_t later_by = seconds_of_id(entry.id) - seconds_of_id(first.id);
    if (later_by > kLongestNightSeconds) break;
    if (-later_by <= kLongestNightSeconds && first.shard_count == entry.shard_count &&
        commit_of(first) == commit_of(entry) &&
        std::ranges::count(nights[i].entries, entry.shard, &Entry::shard) == 0) {
      return i;
    }
  }
  return nights.size();
}

}  // namespace peakmark
