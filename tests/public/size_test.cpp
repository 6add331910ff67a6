#include <gtest/gtest.h>

#include <cstdint>
#include <limits>
#include <peakmark/size.hpp>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace peakmark {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

TEST(Size, ReadsWhatPeopleType) {
  const std::vector<std::pair<const char*, std::uint64_t>> spellings = {
      {"64MiB", 64 * kMiB},
      {"64 mib", 64 * kMiB},
      {" 64M ", 64 * kMiB},
      {"64Mi", 64 * kMiB},
      {"1.5GiB", 1536 * kMiB},
      {".5k", 512},
      {"70GB", 70'000'000'000},
      {"1kb", 1000},
      {"1e9", 1'000'000'000},
      {"1.5E+3", 1500},
      {"1000e-3", 1},
      {"1e3KiB", 1'024'000},
      {"1_000_000", 1'000'000},
      {"128 B", 128},
      {"0", 0},
      {"OFF", 0},
      {"0e999999999999999", 0},
      {"1E", 1ULL << 60},
      {"1EB", 1'000'000'000'000'000'000},
      {"0.1GiB", 107'374'182},
      {"9007199254740993", (1ULL << 53) + 1},
      {"9223372036854775807", kMaxSizeBytes}};
  for (const auto& [text, bytes] : spellings) EXPECT_EQ(parse_size(text), bytes) << text;
}

TEST(Size, NamesTheCauseOfARefusal) {
  const std::vector<std::pair<const char*, const char*>> faults = {
      {"1,5GiB", "ambiguous"},
      {"1,000", "ambiguous"},
      {"-1", "negative"},
      {"8EiB", "too large"},
      {"9223372036854775808", "too large"},
      {"1e99999999999999999999", "too large"},
      {"", "number"},
      {"MiB", "number"},
      {".", "number"},
      {"nan", "number"},
      {"_1", "number"},
      {"1.5", "whole"},
      {"0.0001KiB", "less than one byte"},
      {"64 megs", "unit"},
      {"1_", "unit"},
      {"1__0", "unit"},
      {"1 000", "unit"},
      {"0x10", "unit"},
      {"1.2.3M", "unit"}};
  for (const auto& [text, cause] : faults) {
    EXPECT_EQ(try_parse_size(text), std::nullopt) << text;
    try {
      ADD_FAILURE() << text << " was read as " << parse_size(text);
    } catch (const std::invalid_argument& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(Size, AgreesWithWideIntegersUpToOverflow) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t whole = random() >> (10 + random() % 54);
    const std::uint64_t thousandths = random() % 999 + 1;
    const std::size_t prefix = random() % 6;
    const bool binary = random() % 2 == 0;
    __uint128_t bytes = whole * 1000 + thousandths;
    for (std::size_t i = 0; i <= prefix; ++i) bytes *= binary ? 1024 : 1000;
    bytes /= 1000;

    const std::string text = std::to_string(whole) + "." +
                             std::to_string(1000 + thousandths).substr(1) + "KMGTPE"[prefix] +
                             (binary ? "iB" : "B");
    const auto expected =
        bytes > kMaxSizeBytes ? std::nullopt : std::optional<std::uint64_t>(bytes);
    ASSERT_EQ(try_parse_size(text), expected) << text;
  }
}

TEST(Size, IsShownInTheLargestUnitThatFits) {
  EXPECT_EQ(format_size(0), "0 B");
  EXPECT_EQ(format_size(-1023), "-1023 B");
  EXPECT_EQ(format_size(1024), "1.0 KiB");
  EXPECT_EQ(format_size(kMiB - 1), "1.0 MiB");
  EXPECT_EQ(format_size(64 * kMiB), "64.0 MiB");
  EXPECT_EQ(format_size(-1536), "-1.5 KiB");
  EXPECT_EQ(format_size(std::numeric_limits<std::int64_t>::min()), "-8.0 EiB");
}

TEST(Size, ReadsBackWhatItShowsWithinRounding) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 20'000; ++round) {
    const auto bytes = static_cast<std::int64_t>(random() >> (2 + random() % 62));
    const auto read_back = static_cast<std::int64_t>(parse_size(format_size(bytes)));
    ASSERT_LE(std::abs(read_back - bytes), bytes / 20 + (bytes < 1024 ? 0 : 1)) << bytes;
  }
}

}  // namespace
}  // namespace peakmark
