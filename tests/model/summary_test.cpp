#include "model/summary.hpp"

#include <gtest/gtest.h>

namespace peakmark {
namespace {

CaseResult case_with(const std::vector<std::pair<Status, std::optional<double>>>& repeats) {
  CaseResult result;
  for (const auto& [status, peak] : repeats) {
    result.outcome.status = status;
    result.samples.push_back({.outcome = {status}, .metrics = {{metric::kPeakHeap, peak}}});
  }
  return result;
}

std::optional<double> peak_of(const CaseResult& result) {
  return summarize(result).metrics.at(metric::kPeakHeap);
}

TEST(Summary, AMedianIsAlwaysAValueThatWasMeasured) {
  EXPECT_EQ(peak_of(case_with({{Status::ok, 9}, {Status::ok, 1}, {Status::ok, 4}})), 4);
  EXPECT_EQ(peak_of(case_with({{Status::ok, 8}, {Status::ok, 7}})), 7);
}

TEST(Summary, AFailedRepeatIsNeverMixedWithGoodOnes) {
  EXPECT_EQ(peak_of(case_with({{Status::ok, 50}, {Status::ok, 50}, {Status::killed, 3}})), 3);
}

TEST(Summary, WhatOneRepeatDidNotMeasureIsNotMeasured) {
  EXPECT_EQ(peak_of(case_with({{Status::ok, 5}, {Status::ok, std::nullopt}})), std::nullopt);
}

TEST(Summary, SitesComeFromTheProcessWithTheLargestPeakOfTheirKind) {
  Profile profile;
  profile.processes.resize(2);
  profile.processes[0].metrics = {{metric::kPeakHeap, 1}, {metric::kPeakMapped, 20}};
  profile.processes[0].sites = {{Memory::heap, kNoStack, 1}, {Memory::mapped, kNoStack, 20}};
  profile.processes[1].metrics = {{metric::kPeakHeap, 40}, {metric::kPeakMapped, 2}};
  profile.processes[1].sites = {
      {Memory::heap, kNoStack, 10}, {Memory::mapped, kNoStack, 2}, {Memory::heap, kNoStack, 30}};

  std::vector<std::int64_t> bytes;
  for (const PeakSite& entry : peak_sites(profile, 0)) bytes.push_back(entry.site->bytes_at_peak);

  EXPECT_EQ(bytes, (std::vector<std::int64_t>{30, 20, 10}));
  EXPECT_EQ(peak_sites(profile, 2).size(), 2U);
}

}  // namespace
}  // namespace peakmark
