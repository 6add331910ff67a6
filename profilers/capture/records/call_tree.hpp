#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/records/image.hpp"
#include "profile/profile.hpp"

namespace peakmark {

/// The stacks of every process as one tree of addresses, so that each is named once.
class CallTree {
 public:
  struct Named {
    StackTable table;
    std::vector<StackId> stack_of_node;
    std::vector<std::string> warnings;
  };

  /// Takes an image's modules and nodes, and points its sites at this tree's.
  void absorb(Image& image);
  [[nodiscard]] Named name() const;

 private:
  using PlaceByOffset = std::map<std::uint64_t, std::uint32_t>;

  std::uint32_t node_for(PlaceNode node);
  std::uint32_t& later_slot_for(PlaceNode node);
  PlaceByOffset& places_of(const Image& image, std::uint32_t module);

  std::map<ModuleFile, PlaceByOffset> places_;             ///< A number for each distinct address.
  std::map<PythonFunction, PlaceByOffset> python_places_;  ///< And for each line.
  std::map<std::string, std::int64_t> python_files_seen_ns_;
  std::uint32_t place_count_ = 0;
  std::vector<PlaceNode> nodes_{1};  ///< The first stands for no stack.
  /// Most nodes have one callee, which is found here with no hashing.
  std::vector<std::uint32_t> first_callees_{0};
  /// The others, with open addressing: a standard map would take ten times the memory.
  std::vector<std::uint32_t> later_callees_ = std::vector<std::uint32_t>(64);
  std::size_t later_count_ = 0;
};

}  // namespace peakmark
