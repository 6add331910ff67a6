#include "cluster/shard.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>
#include <span>

#include "cluster/fingerprint.hpp"
#include "model/names.hpp"
#include "suite/complaints.hpp"
#include "suite/matrix.hpp"

namespace peakmark {
namespace {

/// 0 unless the whole text is a number.
int number_in(std::string_view text) {
  int number = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : 0;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  Shard shard{.number = number_in(text.substr(0, slash))};
  if (slash != std::string_view::npos) shard.count = number_in(text.substr(slash + 1));
  if (shard.number < 1 || shard.number > shard.count || shard.count > kMaxCases) {
    reject("--shard", fmt::format("'{}' is not K/N, with K from 1 to N and N at most 100,000. The "
                                  "first of four shards is 1/4.",
                                  text));
  }
  return shard;
}

const Shard& shard_of(const ShardFile& part) {
  if (part.results.shard) return *part.results.shard;
  throw InputError(fmt::format("{} is not a shard. Give only files that `run --shard K/N` saved.",
                               part.file_name));
}

std::string commit_of(const Results& results) {
  if (!results.git) return "no commit";
  return "commit " + results.git->commit;
}

void check_same_run(const ShardFile& first, const ShardFile& other) {
  const auto refuse = [&](std::string_view what, const auto& one, const auto& another,
                          std::string_view remedy) {
    if (one == another) return;
    throw InputError(fmt::format("{} and {} are from different {} ({} and {}). {}", first.file_name,
                                 other.file_name, what, one, another, remedy));
  };
  refuse("versions of peakmark", first.results.peakmark_version, other.results.peakmark_version,
         "Install the same one on every machine.");
  refuse("commits", commit_of(first.results), commit_of(other.results),
         "Run every shard in a checkout of the same commit.");
  const auto matrix = [](const Shard& shard) {
    return fmt::format("{} cases with fingerprint {}", shard.matrix_cases, shard.matrix);
  };
  refuse("matrices", matrix(shard_of(first)), matrix(shard_of(other)),
         "Give every shard the same target, parameters, allocators and settings.");
  refuse("divisions of the matrix", fmt::format("{} shards", shard_of(first).count),
         fmt::format("{} shards", shard_of(other).count), "Give every shard the same N.");
}

void check_complete(const ShardFile& part) {
  const Shard& shard = shard_of(part);
  const auto expected =
      (std::int64_t{shard.matrix_cases} + shard.count - shard.number) / shard.count;
  if (std::ssize(part.results.cases) == expected) return;
  throw InputError(fmt::format("{} {}has {} of its {} cases. Run --shard {}/{} again.",
                               part.file_name,
                               part.results.is_interrupted ? "was interrupted, and " : "",
                               part.results.cases.size(), expected, shard.number, shard.count));
}

/// The parts are in the order of their numbers.
void check_each_shard_once(const std::vector<ShardFile>& parts) {
  const int count = shard_of(parts[0]).count;
  const auto number_of = [](const ShardFile& part) { return shard_of(part).number; };
  if (const auto twin = std::ranges::adjacent_find(parts, {}, number_of); twin != parts.end()) {
    throw InputError(fmt::format("{} and {} are both shard {}/{}. Give only one of them.",
                                 twin->file_name, (twin + 1)->file_name, number_of(*twin), count));
  }
  constexpr std::size_t kMaxNamed = 10;
  std::vector<std::string> missing;
  for (int number = 1; number <= count && missing.size() <= kMaxNamed; ++number) {
    if (std::ranges::binary_search(parts, number, {}, number_of)) continue;
    missing.push_back(missing.size() < kMaxNamed ? fmt::format("{}/{}", number, count) : "...");
  }
  if (missing.empty()) return;
  throw InputError(
      fmt::format("Of {} shards, these are missing: {}. Run them, and give every file.", count,
                  fmt::join(missing, ", ")));
}

void check_each_case_once(const std::vector<ShardFile>& parts) {
  std::set<CaseIdentity> seen;
  for (const ShardFile& part : parts) {
    for (const CaseResult& result : part.results.cases) {
      if (seen.insert(case_identity(result)).second) continue;
      throw InputError(fmt::format("{} repeats the case '{}'. Run its shard again.", part.file_name,
                                   case_label(result)));
    }
  }
}

}  // namespace

Plan take_shard(Plan plan, std::string_view k_of_n) {
  Shard shard = parse_shard(k_of_n);
  shard.matrix = fingerprint(plan.cases);
  shard.matrix_cases = static_cast<int>(plan.cases.size());
  std::vector<Case> kept;
  for (int i = shard.number - 1; i < shard.matrix_cases; i += shard.count) {
    kept.push_back(std::move(plan.cases[static_cast<std::size_t>(i)]));
  }
  plan.cases = std::move(kept);
  plan.shard = std::move(shard);
  return plan;
}

Results merge_shards(std::vector<ShardFile> parts) {
  for (const ShardFile& part : parts) check_same_run(parts[0], part);
  std::ranges::stable_sort(parts, {}, [](const ShardFile& part) { return shard_of(part).number; });
  check_each_shard_once(parts);
  for (const ShardFile& part : parts) check_complete(part);
  check_each_case_once(parts);

  std::vector<CaseResult> cases;
  for (std::size_t i = 0; std::ssize(cases) < shard_of(parts[0]).matrix_cases; ++i) {
    Results& source = parts[i % parts.size()].results;
    CaseResult& result = source.cases[i / parts.size()];
    if (!result.machine) result.machine = source.machine;
    cases.push_back(std::move(result));
  }
  Results merged = std::move(parts[0].results);
  merged.cases = std::move(cases);
  merged.shard.reset();
  merged.is_interrupted = false;
  for (const ShardFile& part : std::span(parts).subspan(1)) {
    merged.started_at = std::min(merged.started_at, part.results.started_at);
    if (merged.git && part.results.git && part.results.git->is_dirty) merged.git->is_dirty = true;
  }
  return merged;
}

std::string unlike_machines(const Results& results) {
  const auto traits = [](const Machine& machine) {
    return fmt::format("{}, {}, {}-byte pages, huge pages {}", machine.cpu, machine.libc,
                       machine.page_bytes, machine.huge_pages);
  };
  for (const CaseResult& result : results.cases) {
    const Machine& first = machine_of(results, results.cases[0]);
    const Machine& other = machine_of(results, result);
    if (traits(first) == traits(other)) continue;
    return fmt::format(
        "The cases ran on unlike machines, such as {} ({}) and {} ({}), so do not compare one "
        "case's RSS or time with another's.",
        first.hostname, traits(first), other.hostname, traits(other));
  }
  return "";
}

}  // namespace peakmark
