#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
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
  struct Node {
    std::uint32_t place;
    std::uint32_t caller;
  };
  using PlaceByOffset = std::map<std::uint64_t, std::uint32_t>;

  std::uint32_t node_for(Node node);
  PlaceByOffset& places_of(const Image& image, std::uint32_t module);

  std::map<ModuleFile, PlaceByOffset> places_;             ///< A number for each distinct address.
  std::map<PythonFunction, PlaceByOffset> python_places_;  ///< And for each line.
  std::map<std::string, std::int64_t> python_files_seen_ns_;
  std::uint32_t place_count_ = 0;
  std::vector<Node> nodes_{1};  ///< The first stands for no stack.
  /// Filled only when a second image comes: one image's nodes are distinct already.
  std::unordered_map<std::uint64_t, std::uint32_t> node_ids_;
};

}  // namespace peakmark
