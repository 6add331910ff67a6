#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

namespace peakmark {

inline constexpr std::array<std::string_view, 4> kAllocatorNames = {"glibc", "jemalloc", "mimalloc",
                                                                    "tcmalloc"};

struct Allocator {
  std::string name = "glibc";
  std::string version;  ///< Empty when unknown.
  /// To ask for an allocator, the library to preload: empty for glibc, which preloads nothing.
  /// For the one that was bound, the file that defined `malloc`.
  std::filesystem::path library;
};

}  // namespace peakmark
