#include <cmath>

#include "base/errors.hpp"
#include "mutator.hpp"
#include "suite/assertion.hpp"
#include "suite/tolerance.hpp"

namespace peakmark::fuzz {
namespace {

const std::vector<std::string> kRuleWords = {
    "",  "0", "7", "1e308", "-1", "nan", "inf", "(",    ")",   "/0",    "*size",    "-",
    ",", "=", "%", "@",     " ",  "\\",  "é",   "p=.1", "off", " for ", " unless ", " within "};

void expect_usable(const Tolerance& rule) {
  for (const auto& setting : {rule.relative_floor, rule.absolute_floor, rule.significance}) {
    EXPECT_TRUE(!setting || (std::isfinite(*setting) && *setting >= 0)) << *setting;
  }
}

TEST(Fuzz, Assertions) {
  const Grammar assertions = {
      {"heap <= limit + 16MiB", "rss@copy <= 2 * (size - 1.5 KiB) / 4 for limit=8MiB",
       "allocations <= size / 1_000 + 20 unless jemalloc", "wall <= 3 * 1.5s",
       "heap flat in size within 5%,64KiB for copy threads=2 unless limit=off"},
      kRuleWords};
  const Parameters params = {{"size", "64MiB"}, {"limit", "8MiB"}, {"codec", "zstd"}};
  // A ceiling is read only when it is worked out for a case.
  const auto parse = [&](const std::string& text) {
    const Assertion assertion = parse_assertion(text);
    return std::pair(assertion, assertion.ceiling.empty() ? 0 : ceiling_for(assertion, params, {}));
  };
  fuzz_text<InputError>(2'000, assertions, parse, [&](const auto& parsed) {
    const auto& [assertion, ceiling] = parsed;
    EXPECT_NE(assertion.ceiling.empty(), assertion.flat_in.empty());
    EXPECT_TRUE(std::isfinite(ceiling));
    if (assertion.within) expect_usable(*assertion.within);
    (void)assertion.applies_to("copy", params, "glibc");
  });
}

TEST(Fuzz, Tolerances) {
  const Grammar tolerances = {{"5%", "rss=15%,8MiB", "heap@copy=1.5%,p=0.01,required for size=1",
                               "wall=20%,50ms,any-machine", "allocations=1_000", "missing=off"},
                              kRuleWords};
  fuzz_text<InputError>(2'000, tolerances, parse_tolerance, expect_usable);
}

}  // namespace
}  // namespace peakmark::fuzz
