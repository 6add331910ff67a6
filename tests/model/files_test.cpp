#include "model/files.hpp"

#include <gtest/gtest.h>

#include "base/errors.hpp"
#include "base/scratch_directory.hpp"

namespace peakmark {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  static void put(const fs::path& path, std::string_view text) {
    write_atomically(path, [&](const TextSink& sink) { sink(text); });
  }
  [[nodiscard]] auto file_count() const {
    return std::distance(fs::directory_iterator(folder.path()), {});
  }

  ScratchDirectory folder;
  fs::path file = folder.path() / "results.json";
};

TEST_F(Files, AWriteThatFailsLeavesTheOldFileAndNothingElse) {
  put(file, "old");
  const auto fail_midway = [&](const TextSink& sink) {
    sink(std::string(1 << 20, 'x'));
    EXPECT_EQ(read_file(file, 100), "old");
    throw InputError("stop");
  };

  EXPECT_THROW(write_atomically(file, fail_midway), InputError);

  EXPECT_EQ(read_file(file, 100), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Files, ALinkAndThePermissionsOfItsTargetAreKept) {
  put(file, "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file.filename(), folder.path() / "link");

  put(folder.path() / "link", "new");

  EXPECT_TRUE(fs::is_symlink(folder.path() / "link"));
  EXPECT_EQ(read_file(file, 100), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, CheckingLeavesNothingBehind) {
  check_writable(file);

  EXPECT_EQ(file_count(), 0);
  EXPECT_THROW(check_writable(folder.path()), InputError);
  EXPECT_THROW(check_writable(folder.path() / "missing/results.json"), InputError);
  EXPECT_THROW(check_writable(folder.path() / std::string(300, 'x')), InputError);
}

TEST_F(Files, ReadingDropsAByteOrderMarkAndHasALimit) {
  put(file, "\xEF\xBB\xBFtext");

  EXPECT_EQ(read_file(file, 100), "text");
  EXPECT_THROW(static_cast<void>(read_file(file, 3)), InputError);
  EXPECT_THROW(static_cast<void>(read_file("/dev/zero", 100)), InputError);
}

}  // namespace
}  // namespace peakmark
