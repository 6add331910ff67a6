#include "cluster/shard.hpp"

#include <fmt/core.h>

#include <charconv>

#include "cluster/fingerprint.hpp"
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

}  // namespace peakmark
