#include "capture/records/call_tree.hpp"

#include <algorithm>

#include "record/settings.hpp"
#include "symbols/missing_names.hpp"
#include "symbols/perf_map.hpp"

namespace peakmark {
namespace {

NamedAddresses name_in(const ModuleFile& module, const std::vector<std::uint64_t>& offsets) {
  // The program would not have the probe's frames.
  if (record::is_own_library(module.path)) return {std::vector<std::vector<Frame>>(offsets.size())};
  if (!is_generated_code(module)) return name_addresses(module, offsets);
  NamedAddresses named = name_generated_code(module, offsets);
  for (std::size_t index = 0; index < offsets.size(); ++index) {
    if (offsets[index] != record::kOmittedFrames && offsets[index] != record::kLostFrames) continue;
    const bool is_lost = offsets[index] == record::kLostFrames;
    named.frames[index] = {{.function = std::string(is_lost ? kCutShort : "(outer frames omitted)"),
                            .is_runtime = true}};
  }
  return named;
}

}  // namespace

std::uint32_t CallTree::node_for(Node node) {
  const auto key = [](Node keyed) { return std::uint64_t{keyed.caller} << 32 | keyed.place; };
  if (node_ids_.empty()) {
    for (std::uint32_t id = 1; id < nodes_.size(); ++id) node_ids_.emplace(key(nodes_[id]), id);
  }
  const auto [found, is_new] = node_ids_.try_emplace(key(node), nodes_.size());
  if (is_new) nodes_.push_back(node);
  return found->second;
}

void CallTree::absorb(Image& image) {
  if (image.nodes.size() > 1) {
    image.modules[0] = generated_code_of(image.header.pid, image.header.start_ns);
  }
  std::vector<PlaceByOffset*> modules;
  modules.reserve(image.modules.size());
  for (const ModuleFile& module : image.modules) modules.push_back(&places_[module]);
  const bool is_first = nodes_.size() == 1;
  std::vector<std::uint32_t> nodes(image.nodes.size());
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    const record::Node& own = image.nodes[i];
    const auto [place, is_new] = modules[own.module]->try_emplace(own.offset, place_count_);
    if (is_new) ++place_count_;
    const Node node{place->second, nodes[own.caller]};
    if (is_first) nodes_.push_back(node);
    nodes[i] = is_first ? i : node_for(node);
  }
  for (Site& site : image.sites) site.stack = nodes[site.stack];
  image.modules = std::vector<ModuleFile>();
  image.nodes = std::vector<record::Node>();
}

CallTree::Named CallTree::name() const {
  Named named;
  std::vector<Frame>& frames = named.table.frames;
  struct FrameRange {
    std::uint32_t innermost;
    std::uint32_t end;
  };
  std::vector<FrameRange> frames_at(place_count_);
  for (const auto& [module, places] : places_) {
    std::vector<std::uint64_t> offsets;
    for (const auto& [offset, place] : places) offsets.push_back(offset);
    NamedAddresses names = name_in(module, offsets);
    named.warnings.insert(named.warnings.end(), names.warnings.begin(), names.warnings.end());
    auto place = places.begin();
    for (std::vector<Frame>& inlined : names.frames) {
      const auto innermost = static_cast<std::uint32_t>(frames.size());
      std::ranges::move(inlined, std::back_inserter(frames));
      frames_at[(place++)->second] = {innermost, static_cast<std::uint32_t>(frames.size())};
    }
  }

  named.stack_of_node.assign(nodes_.size(), kNoStack);
  for (std::size_t id = 1; id < nodes_.size(); ++id) {
    StackId stack = named.stack_of_node[nodes_[id].caller];
    const FrameRange range = frames_at[nodes_[id].place];
    for (std::uint32_t frame = range.end; frame != range.innermost; --frame) {
      named.table.nodes.push_back({.frame = frame - 1, .caller = stack});
      stack = static_cast<StackId>(named.table.nodes.size() - 1);
    }
    named.stack_of_node[id] = stack;
  }
  return named;
}

}  // namespace peakmark
