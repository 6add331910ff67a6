#include <peakmark/size.hpp>

#include "mutator.hpp"

namespace peakmark::fuzz {
namespace {

TEST(Fuzz, Sizes) {
  const Grammar sizes = {{"64MiB", "1.5 gib", "70GB", "1_000_000", "2.5e3k", "off"},
                         {"", "0", "9", "-1", "1e999", "9223372036854775807", "e-", "EiB", "_"}};
  fuzz_text<std::invalid_argument>(20'000, sizes, parse_size, [](std::uint64_t bytes) {
    EXPECT_EQ(parse_size(std::to_string(bytes)), bytes);
  });
}

}  // namespace
}  // namespace peakmark::fuzz
