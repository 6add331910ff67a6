#include "history/history.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <random>

namespace peakmark {

bool System::is_like(const System& other) const {
  return description == other.description &&
         (cpu_count == other.cpu_count || cpu_count == 0 || other.cpu_count == 0);
}

bool Acceptance::is_for(std::size_t case_index) const {
  return cases.empty() || std::ranges::count(cases, case_index) != 0;
}

bool Night::is_dirty() const {
  return std::ranges::any_of(entries,
                             [](const Entry& entry) { return entry.git && entry.git->is_dirty; });
}

std::vector<std::size_t> Night::failed_cases() const {
  std::vector<std::size_t> cases;
  for (const Entry& entry : entries) {
    for (const Reading& reading : entry.readings) {
      if (reading.status == Status::ok || reading.status == Status::skipped) continue;
      cases.push_back(reading.case_index);
    }
  }
  return cases;
}

std::string case_label(const CaseName& name) {
  return case_label(name.name, name.params, name.allocator);
}

std::string track_label(const TrackName& name) { return name.suite + " on " + name.machine; }

std::size_t add_case(Track& track, const CaseName& name) {
  const auto [found, is_new] = track.case_indices.try_emplace(name.identity(), track.cases.size());
  if (is_new) track.cases.push_back(name);
  return found->second;
}

void absorb(Track& track, Track other) {
  const auto renumber = [&](std::size_t& index) { index = add_case(track, other.cases[index]); };
  for (Night& night : other.nights) {
    for (Entry& entry : night.entries) {
      for (Reading& reading : entry.readings) renumber(reading.case_index);
    }
    track.nights.push_back(std::move(night));
  }
  for (Acceptance& acceptance : other.acceptances) {
    std::ranges::for_each(acceptance.cases, renumber);
    track.acceptances.push_back(std::move(acceptance));
  }
  track.former_machines.merge(other.former_machines);
  track.former_machines.insert(other.name.machine);
}

std::int64_t next_sequence(const Track& track) {
  std::int64_t count = 0;
  std::int64_t highest = 0;
  for (const Night& night : track.nights) {
    count += std::ssize(night.entries);
    for (const Entry& entry : night.entries) highest = std::max(highest, entry.sequence);
  }
  for (const Acceptance& made : track.acceptances) highest = std::max(highest, made.sequence);
  return std::max(count, highest) + 1;
}

std::map<std::string, std::size_t> nights_by_id(const Track& track) {
  std::map<std::string, std::size_t> nights;
  for (std::size_t night = 0; night < track.nights.size(); ++night) {
    for (const Entry& entry : track.nights[night].entries) nights[entry.id] = night;
  }
  return nights;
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

}  // namespace peakmark
