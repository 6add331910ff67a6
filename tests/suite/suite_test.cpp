#include <gtest/gtest.h>

#include <random>

#include "base/errors.hpp"
#include "model/names.hpp"
#include "suite/matrix.hpp"
#include "suite/placeholders.hpp"
#include "suite/query.hpp"
#include "suite/suite_file.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

using Words = std::vector<std::string>;

std::vector<Case> cases_of(const std::string& toml) {
  return expand(parse_suite(toml, "s.toml", {}).benchmarks);
}

std::string complaint_about(const std::string& toml) {
  try {
    static_cast<void>(cases_of(toml));
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST(Placeholders, OnlyBracesThatNameAParameterAreFilled) {
  const Parameters params = {{"n", "2KiB"}, {"text", "{n}"}};

  EXPECT_EQ(fill_placeholders("{n} {n:bytes} {text}", params), "2KiB 2048 {n}");
  EXPECT_EQ(fill_placeholders("{} {m} {{n}} {n:x} {n", params), "{} {m} {2KiB} {n:x} {n");
  EXPECT_THROW(static_cast<void>(fill_placeholders("{text:bytes}", params)), InputError);
}

TEST(Placeholders, AValueInAShellLineIsNeverCode) {
  constexpr std::string_view kAlphabet = "a '\"\\$`;*(){}\n#";
  std::mt19937 random(3);
  for (int round = 0; round < 40; ++round) {
    std::string value(random() % 10, ' ');
    for (char& c : value) c = kAlphabet[random() % kAlphabet.size()];
    const Words command = shell_command(
        "v=x # it's a comment\n"
        R"sh(printf '<%s>' {v} "{v}" '{v}' "$(printf %s. {v})" ${v})sh",
        {{"v", value}});

    std::string expected;
    for (int i = 0; i < 3; ++i) expected.append("<").append(value).append(">");
    ASSERT_EQ(ask({command}), expected.append("<").append(value).append(".><x>"));
  }
}

TEST(Placeholders, ASetUpLineCanCalculate) {
  const Parameters params = {{"n", "3"}, {"size", "1KiB"}, {"words", "a  b"}};

  EXPECT_EQ(ask({shell_command("echo $(( ({n} + 1) * {size:bytes} << 1 )) {words}", params)}),
            "8192 a  b\n");
  EXPECT_THROW(static_cast<void>(shell_command("echo $(({size} * 2))", params)), InputError);
  EXPECT_THROW(static_cast<void>(shell_command("cat <<END\n{n}\nEND", params)), InputError);
}

TEST(Placeholders, ALineSplitsAsInAShell) {
  EXPECT_EQ(split_words(R"( a  'b c' "d\"\e" f\ g '' '$|')"),
            (Words{"a", "b c", "d\"\\e", "f g", "", "$|"}));
  EXPECT_THROW(static_cast<void>(split_words("a | b")), InputError);
  EXPECT_THROW(static_cast<void>(split_words("a 'b")), InputError);
}

TEST(Values, ADecimalCommaIsAmbiguousButASweepIsNot) {
  for (const char* text : {"s=1,5GiB", "s=2,25 MB", "s=1,5G", "s=100,024KiB", "s=1GiB,1,5GiB"}) {
    EXPECT_THROW(check_for_decimal_comma(parse_axis(text), true), InputError) << text;
  }
  for (const char* text :
       {"s=0,32MiB", "s=128,1KiB", "s=1,5", "s=1B,5GiB", "s=1,1e9", "s=1,1.5G"}) {
    EXPECT_NO_THROW(check_for_decimal_comma(parse_axis(text), true)) << text;
  }
  EXPECT_NO_THROW(check_for_decimal_comma(parse_axis("n=10,1k"), false));
  EXPECT_EQ(parse_axis(R"(x=a\,b,,c=d)").values, (Words{"a,b", "", "c=d"}));
}

TEST(Values, TimesHaveUnits) {
  EXPECT_EQ(parse_seconds("1.5"), 1.5);
  EXPECT_EQ(parse_seconds("500ms"), 0.5);
  EXPECT_EQ(parse_seconds("2 Min"), 120);
  EXPECT_EQ(parse_seconds("off"), 0);
  for (const char* text : {"", "-1", "nan", "inf", "1,5", "s"}) {
    EXPECT_THROW(static_cast<void>(parse_seconds(text)), InputError) << text;
  }
}

TEST(SuiteFile, ParametersKeepTheirOrderAndSpelling) {
  Words labels;
  for (const Case& point : cases_of("[[benchmark]]\ncommand = 'true {z} {a}'\n"
                                    "params = { z = ['é', 1e9], a = [3.10, true] }")) {
    labels.push_back(case_label(point.name, point.params, "glibc"));
  }
  EXPECT_EQ(labels, (Words{"true z=é a=3.10", "true z=é a=true", "true z=1e9 a=3.10",
                           "true z=1e9 a=true"}));
}

TEST(SuiteFile, ABenchmarksSettingsWinOverTheSuites) {
  const std::vector<Case> cases = cases_of(
      "repeats = 5\nlimit_rss = '1 gib'\n[[benchmark]]\ncommand = 'true'\n"
      "[[benchmark]]\ncommand = 'false'\nrepeats = 1\nlimit_rss = 'off'");

  EXPECT_EQ(cases.at(0).repeats, 5);
  EXPECT_EQ(cases.at(0).launch.limits.rss_bytes, 1 << 30);
  EXPECT_FALSE(cases.at(0).has_unprobed_pass);
  EXPECT_EQ(cases.at(1).repeats, 1);
  EXPECT_EQ(cases.at(1).launch.limits.rss_bytes, std::nullopt);
  EXPECT_TRUE(cases.at(1).has_unprobed_pass);
}

TEST(SuiteFile, AFaultIsNamedWithItsPlace) {
  const std::string start = "[[benchmark]]\ncommand = 'true'\n";
  std::string deep_key;
  for (int i = 0; i < 100'000; ++i) deep_key += "a.";
  const std::vector<std::pair<std::string, std::string>> faults = {
      {start + "repeat = 1", "s.toml:3:1: Unknown key 'repeat'. Did you mean 'repeats'?"},
      {start + "repeats = 0", "s.toml:3:11: '0' is not a whole number"},
      {start + "allocators = 'jemaloc'", "s.toml:3:14: Unknown allocator 'jemaloc'. Did you mean"},
      {start + "limit_heap = '1,5GiB'", "s.toml:3:14: '1,5GiB' is not a size: a comma"},
      {start + "limit_heap = 64MiB", "Quote sizes"},
      {start + "stacks = 'yes'", "true or false"},
      {start + "scenario = 'copy'", "only one of"},
      {start + "params.n = []", "s.toml:3:8: Give 'n' a value"},
      {start + "params.n = [1, 1]", "there twice"},
      {start + "params.n = [[1]]", "one quoted text or number"},
      {start + start, "s.toml:4:11: The case 'true' is there twice"},
      {"[[benchmark]]\ncommand = './no-such-program'", "s.toml:2:11: Cannot run"},
      {"", "The suite is empty"},
      {deep_key + "a = 1", "nests more than"},
      {"a = " + std::string(100'000, '['), "nests more than"},
  };
  for (const auto& [toml, expected] : faults) {
    const std::string complaint = complaint_about(toml);
    EXPECT_NE(complaint.find(expected), std::string::npos) << complaint << " / " << expected;
  }
}

TEST(Matrix, AProductThatWouldOverflowIsRefused) {
  Benchmark benchmark{.command = {"true"}};
  for (int i = 0; i < 64; ++i) benchmark.axes.push_back({"p" + std::to_string(i), {"a", "b"}});
  EXPECT_THROW(static_cast<void>(expand({benchmark})), InputError);
}

TEST(Query, AProgramThatHangsOrFailsIsAnError) {
  EXPECT_THROW(static_cast<void>(ask({.command = {"sleep", "600"}, .timeout_seconds = 0.05})),
               InputError);
  EXPECT_THROW(static_cast<void>(ask({{"false"}})), InputError);
  EXPECT_THROW(static_cast<void>(ask({{"yes"}})), InputError);
}

}  // namespace
}  // namespace peakmark
