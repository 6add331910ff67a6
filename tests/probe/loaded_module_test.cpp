#include "probe/linking/loaded_module.hpp"

#include <gtest/gtest.h>

#include <array>

namespace peakmark::probe {
namespace {

TEST(LoadedModule, DoesNotContainWhatLiesBetweenItsSegments) {
  // As in the loader of RHEL 8.
  const std::array segments{ElfSegment{.p_type = PT_LOAD, .p_vaddr = 0, .p_memsz = 0x2d4d0},
                            ElfSegment{.p_type = PT_LOAD, .p_vaddr = 0x22e320, .p_memsz = 0x1ef0}};
  const LoadedModule loader("ld.so", 0x7f0000000000, segments);

  for (const std::uintptr_t inside : {0x0, 0x2d4cf, 0x22e320, 0x23020f}) {
    EXPECT_TRUE(loader.contains(loader.at(inside))) << inside;
  }
  for (const std::uintptr_t outside : {0x2d4d0, 0x100000, 0x22e31f, 0x230210}) {
    EXPECT_FALSE(loader.contains(loader.at(outside))) << outside;
  }
}

}  // namespace
}  // namespace peakmark::probe
