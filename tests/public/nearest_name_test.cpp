#include <gtest/gtest.h>

#include <peakmark/nearest_name.hpp>

namespace peakmark {
namespace {

TEST(NearestName, CountsEdits) {
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3);
  EXPECT_EQ(edit_distance("szie", "size"), 1);
  EXPECT_EQ(edit_distance("SIZE", "size"), 0);
  EXPECT_EQ(edit_distance("", "size"), 4);
}

TEST(NearestName, FindsWhatWasMeant) {
  const std::vector<std::string> names = {"size", "chunk", "dest_chunk", "cache", "threads"};
  EXPECT_EQ(nearest_name("chunks", names), "chunk");
  EXPECT_EQ(nearest_name("dest-chunk", names), "dest_chunk");
  EXPECT_EQ(nearest_name("thr", names), "threads");
  EXPECT_EQ(nearest_name("cache_size", names), "cache");
  EXPECT_EQ(nearest_name("size", {}), "");
}

}  // namespace
}  // namespace peakmark
