#pragma once

#include <cstdint>
#include <string_view>

#include "probe/base/entry_index.hpp"

namespace peakmark::probe {

/// Numbers the names that a program gives its threads. Each name multiplies the sites, and a server
/// may name every thread anew, so later names lose their digits, and still later ones are all one.
class ThreadNames {
 public:
  /// Call before the kernel has a new name: until the first, every thread has the program's own.
  static void expect_name();

  /// 0 for the program's own name. The caller holds a lock.
  std::uint32_t number_of(std::string_view name);
  /// For the calling thread, which has the name of the one that started it.
  std::uint32_t number_of_own();

 private:
  EntryIndex<record::ThreadName> names_;
};

}  // namespace peakmark::probe
