// Seeded fuzzing: a test gives the same inputs on every run, so a failure can be rerun under gdb.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark::fuzz {

/// `usual` times $PEAKMARK_FUZZ_SCALE. Choose `usual` to take a second or two under the sanitizers.
inline int rounds(int usual) {
  const char* scale = std::getenv("PEAKMARK_FUZZ_SCALE");
  return usual * (scale == nullptr ? 1 : std::stoi(scale));
}

class Mutator {
 public:
  /// A number from 0 to `count` - 1.
  std::size_t below(std::size_t count) { return random_() % count; }

  template <typename Items>
  const auto& one_of(const Items& items) {
    return items[below(std::size(items))];
  }

  /// Makes a few edits to a text. `words` are those that mean something to its parser.
  std::string mutated(std::string text, const std::vector<std::string>& words) {
    do {
      edit(text, words);
    } while (below(2) == 0);
    return text;
  }

  /// Overwrites a few fields of a binary structure, mostly with values at the edge of their range.
  void damage(std::span<std::byte> bytes) {
    do {
      const std::size_t width = std::min(std::size_t{1} << below(4), bytes.size());
      std::byte* field = &bytes[below(bytes.size() / width) * width];
      std::uint64_t old = 0;
      std::memcpy(&old, field, width);
      const std::uint64_t sign = std::uint64_t{1} << (8 * width - 1);
      const std::array<std::uint64_t, 9> values = {
          0, UINT64_MAX, sign, sign - 1, old + 1, old - 1, below(256), bytes.size(), random_()};
      std::memcpy(field, &one_of(values), width);
    } while (below(2) == 0);
  }

 private:
  void edit(std::string& text, const std::vector<std::string>& words) {
    const std::size_t at = below(text.size() + 1);
    const std::size_t length = below(4);
    switch (below(8)) {
      case 0: text.replace(at, length, 1, static_cast<char>(random_())); break;
      case 1: text.erase(at, below(text.size() + 1) >> below(8)); break;
      case 2: text.insert(at, text.substr(below(text.size() + 1), 8 * length)); break;
      case 3: text.insert(at, repeated(one_of(words))); break;
      case 4: text.replace(at, length, one_of(words)); break;
      default: replace_number(text, at, one_of(words));
    }
  }

  /// Most often this leaves the syntax whole, and so reaches the checks behind it.
  static void replace_number(std::string& text, std::size_t from, const std::string& word) {
    constexpr std::string_view kDigits = "0123456789";
    const std::size_t start = std::min(text.find_first_of(kDigits, from), text.size());
    text.replace(start, text.find_first_not_of(kDigits, start) - start, word);
  }

  /// Up to 4,096 times, but seldom: long texts would take nearly all of the time.
  std::string repeated(const std::string& word) {
    std::string text = word;
    for (std::size_t n = below(below(16) == 0 ? 13 : 7); n > 0; --n) text += text;
    return text;
  }

  std::mt19937_64 random_{1};
};

struct Grammar {
  std::vector<std::string> samples;  ///< Valid texts.
  std::vector<std::string> words;
};

/// Gives mutated samples to `parse`, and each value that it returns to `use`. `parse` may throw an
/// `Error` that says something; any other exception fails the test, with the text that caused it.
template <typename Error>
void fuzz_text(int usual_rounds, const Grammar& grammar, const auto& parse, const auto& use) {
  for (const std::string& sample : grammar.samples) use(parse(sample));

  Mutator mutator;
  const int count = rounds(usual_rounds);
  int accepted = 0;
  for (int round = 0; round < count && !testing::Test::HasFailure(); ++round) {
    const std::string text = mutator.mutated(mutator.one_of(grammar.samples), grammar.words);
    SCOPED_TRACE("round " + std::to_string(round) + ":\n" + text);
    bool is_parsed = false;
    try {
      const auto value = parse(text);
      is_parsed = true;
      ++accepted;
      use(value);
    } catch (const Error& error) {
      EXPECT_FALSE(is_parsed) << "It was accepted, and then: " << error.what();
      EXPECT_STRNE(error.what(), "");
    } catch (const std::exception& error) {
      ADD_FAILURE() << "An exception of another type: " << error.what();
    }
  }
  if (testing::Test::HasFailure()) return;
  // Otherwise the mutations do not reach both sides of the parser's checks.
  EXPECT_GT(accepted, count / 50);
  EXPECT_LT(accepted, count - count / 10);
}

}  // namespace peakmark::fuzz
