#include "model/results_file.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "../fuzz/mutator.hpp"
#include "base/errors.hpp"
#include "model/files.hpp"
#include "model/flat_view.hpp"
#include "model/utf8.hpp"

namespace peakmark {
namespace {

// Made-up figures, in every field of version 1. Later versions must go on reading it.
std::string sample_text() { return read_file(SAMPLE_RESULTS, 1 << 20); }

std::string text_of(const Results& results) {
  std::string text;
  write_results([&](std::string_view piece) { text += piece; }, results);
  return text;
}

nlohmann::json json_of(const Results& results) { return nlohmann::json::parse(text_of(results)); }

std::string complaint_about(const std::string& text) {
  try {
    static_cast<void>(parse_results(text, "r.json"));
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

std::string sample_with(std::string_view from, std::string_view to) {
  std::string text = sample_text();
  return text.replace(text.find(from), from.size(), to);
}

TEST(ResultsFile, EveryFieldOfVersionOneSurvivesReadingAndWriting) {
  EXPECT_EQ(json_of(read_results(SAMPLE_RESULTS)), nlohmann::json::parse(sample_text()));
}

TEST(ResultsFile, OtherToolsSpellingsReadTheSame) {
  for (const std::string& text :
       {sample_with("\"version\": 1", "\"version\": 1.0"), sample_with("67108865", "6.7108865e7"),
        sample_with("[2,1]", "[2.0,1.0]"),
        sample_with(R"(["A made-up warning."])", R"("A made-up warning.")")}) {
    EXPECT_EQ(json_of(parse_results(text, "r.json")), nlohmann::json::parse(sample_text()));
  }
}

TEST(ResultsFile, TheLargestRequestStaysExact) {
  Results results = read_results(SAMPLE_RESULTS);
  constexpr auto kLargest = std::numeric_limits<std::uint64_t>::max();
  results.cases[1].profile.processes[0].failed_allocations[0].bytes = kLargest;

  const Results again = parse_results(text_of(results), "r.json");

  EXPECT_EQ(again.cases[1].profile.processes[0].failed_allocations[0].bytes, kLargest);
}

TEST(ResultsFile, AnyBytesInATextGiveAReadableFile) {
  std::mt19937 random(1);
  Results results;
  results.cases.resize(1);
  for (int round = 0; round < 2000; ++round) {
    std::string& bytes = results.cases[0].output_tail;
    bytes.resize(random() % 12);
    for (char& byte : bytes) byte = static_cast<char>(random());
    ASSERT_EQ(parse_results(text_of(results), "r.json").cases[0].output_tail, bytes);
  }
  EXPECT_EQ(valid_utf8("é€😀\xC3"), "é€😀\uFFFD");
  EXPECT_EQ(valid_utf8("\xED\xA0\x80\xC0\xAF"), "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD");
}

TEST(ResultsFile, AFaultIsNamedWithItsPlace) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "it is empty"},
      {"\x7F"
       "ELF",
       "not a peakmark results file"},
      {R"({"benchmarks": []})", "not a peakmark results file"},
      {sample_text().substr(0, 900), "ends too early"},
      {"{\"a\": " + std::string(100'000, '['), "nests more than 32"},
      {sample_with("\"version\": 1", "\"version\": 2"), "Use a newer one"},
      {sample_with("[2,1]", "[2,2]"), "cases[1].profile.stacks[2][1] should be an index below 2"},
      {sample_with("[3,0]]", "[4,0]]"), "stacks[3][0] should be an index below 4"},
      {sample_with("[7,1,10", "[8,1,10"), "frames[3][0] should be an index below 8"},
      {sample_with("\"heap\",2,", "\"heap\",-1,"), "sites[1][1] should be a whole number"},
      {sample_with("67108865", "1.5"), "samples[1].metrics.peak_heap_bytes should be a whole"},
      {sample_with("67108865", "1e999"), "too large"},
      {sample_with("\"over_budget\"", "\"fine\""), "cases[1].status should be one of ok, failed"},
      {sample_with("\"name\": \"save\",", ""), "cases[1] lacks \"name\""},
  };
  for (const auto& [text, expected] : faults) {
    const std::string complaint = complaint_about(text);
    EXPECT_NE(complaint.find(expected), std::string::npos) << complaint << " / " << expected;
  }
}

TEST(ResultsFile, FieldsFromALaterPeakmarkAreIgnored) {
  const std::string text =
      sample_with("\"kind\": \"command\"", R"("new": [{}], "kind": "command")");
  EXPECT_EQ(json_of(parse_results(text, "r.json")), nlohmann::json::parse(sample_text()));
}

TEST(ResultsFile, ADamagedFileIsRefusedOrSafeToUse) {
  const fuzz::Grammar files = {
      {sample_text()},
      {"0", "1", "3", "9", "-1", "4294967295", "[]", "null", "\"\"", "{}", "1e300"}};
  const auto parse = [](const std::string& text) { return parse_results(text, "r.json"); };
  fuzz::fuzz_text<InputError>(500, files, parse, [](const Results& results) {
    JsonWriter json([](std::string_view) {});
    write_flat_view(json, results, 0);
    EXPECT_EQ(complaint_about(text_of(results)), "none");
  });
}

TEST(ResultsFile, ManySitesAreWrittenInPiecesAndCompactly) {
  constexpr std::size_t kSites = 100'000;
  Results results = read_results(SAMPLE_RESULTS);
  results.cases[1].profile.processes[0].sites.assign(kSites, {Memory::heap, 2, 64, 64, 1, 64, 0});
  std::size_t largest_piece = 0;
  write_results(
      [&](std::string_view piece) { largest_piece = std::max(largest_piece, piece.size()); },
      results);
  const std::string text = text_of(results);

  EXPECT_LT(largest_piece, 100'000U);
  EXPECT_LT(text.size(), kSites * 50);
  EXPECT_EQ(parse_results(text, "r.json").cases[1].profile.processes[0].sites.size(), kSites);
}

}  // namespace
}  // namespace peakmark
