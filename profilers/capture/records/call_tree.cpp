#include "capture/records/call_tree.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_map>
#include <utility>

#include "capture/records/python_sources.hpp"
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

/// multiprocessing starts it with `python -c`.
bool is_spawned_worker(const Image& image) {
  return std::ranges::any_of(image.command, [](const std::string& word) {
    return word.find("from multiprocessing.spawn import") != std::string::npos ||
           word.find("from multiprocessing.forkserver import") != std::string::npos;
  });
}

/// Nothing if it is linked into a program that does more.
std::optional<std::uint32_t> interpreter_of(const Image& image) {
  if (!image.runs_python()) return std::nullopt;
  for (const char* name : {"libpython", "python"}) {
    for (std::uint32_t module = 1; module < image.modules.size(); ++module) {
      const std::string file = std::filesystem::path(image.modules[module].path).filename();
      if (file.starts_with(name)) return module;
    }
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t& CallTree::later_slot_for(PlaceNode node) {
  const std::uint64_t key = std::uint64_t{node.caller} << 32 | node.place;
  for (std::uint64_t at = key * 0x9e37'79b9'7f4a'7c15 >> 36;; ++at) {
    std::uint32_t& id = later_callees_[at & (later_callees_.size() - 1)];
    if (id == 0 || (nodes_[id].caller == node.caller && nodes_[id].place == node.place)) return id;
  }
}

std::uint32_t CallTree::node_for(PlaceNode node) {
  if (2 * later_count_ > later_callees_.size()) {
    for (const std::uint32_t id :
         std::exchange(later_callees_, std::vector<std::uint32_t>(4 * later_callees_.size()))) {
      if (id != 0) later_slot_for(nodes_[id]) = id;
    }
  }
  std::uint32_t* id = &first_callees_[node.caller];
  const bool is_later = *id != 0 && nodes_[*id].place != node.place;
  if (is_later) id = &later_slot_for(node);
  if (*id != 0) return *id;
  if (is_later) ++later_count_;
  const std::uint32_t added = *id = static_cast<std::uint32_t>(nodes_.size());
  nodes_.push_back(node);
  first_callees_.push_back(0);
  return added;
}

CallTree::PlaceByOffset& CallTree::places_of(const Image& image, std::uint32_t module) {
  const std::uint32_t function = module ^ record::kPythonFrame;
  if (function == record::kImports) return python_places_[{"", kImportsFunction, true}];
  if (function == record::kOtherThread) return python_places_[{"", kOtherThreadFunction}];
  if (function < record::kPythonFrame) {
    PythonFunction own = image.python_functions[function];
    if (own.file == "<string>" && is_spawned_worker(image)) own.is_users = false;
    return python_places_[own];
  }
  if (module == interpreter_of(image)) return python_places_[{"", kInterpreterFunction}];
  return places_[image.modules[module]];
}

void CallTree::absorb(Image& image) {
  if (image.nodes.size() > 1) {
    image.modules[0] = generated_code_of(image.header.pid, image.header.start_ns);
  }
  // The stack of a waiting thread is listed in case another thread needs it.
  std::vector<bool> is_used(image.nodes.size());
  for (const ImageSite& site : image.sites) is_used[site.stack] = true;
  for (std::size_t i = is_used.size() - 1; i > 0; --i) {
    if (is_used[i]) is_used[image.nodes[i].caller] = true;
  }
  std::unordered_map<std::uint32_t, PlaceByOffset*> modules;
  const PlaceByOffset& interpreter_places = python_places_[{"", kInterpreterFunction}];
  struct Known {
    std::uint32_t place;
    bool is_folded;
  };
  const auto look_up = [&](const record::Place& own) {
    PlaceByOffset*& places = modules[own.module];
    if (places == nullptr) places = &places_of(image, own.module);
    // Where it runs no code, as at its start, all the interpreter's frames are one.
    const bool is_folded = places == &interpreter_places;
    const auto [place, is_new] = places->try_emplace(is_folded ? 0 : own.offset, place_count_);
    if (is_new) ++place_count_;
    return Known{place->second, is_folded};
  };
  if (image.nodes.size() > nodes_.capacity()) {
    nodes_.reserve(2 * image.nodes.size());
    first_callees_.reserve(nodes_.capacity());
  }
  std::vector<std::optional<Known>> places(image.places.size());
  std::vector<std::uint32_t> nodes(image.nodes.size());
  for (std::uint32_t i = 1; i < nodes.size(); ++i) {
    if (!is_used[i]) continue;
    const PlaceNode own = image.nodes[i];
    std::optional<Known>& known = places[own.place];
    if (!known) known = look_up(image.places[own.place]);
    const std::uint32_t caller = nodes[own.caller];
    const bool is_repeat = known->is_folded && caller != 0 && nodes_[caller].place == known->place;
    nodes[i] = is_repeat ? caller : node_for({known->place, caller});
  }
  python_files_seen_ns_.merge(image.python_files_seen_ns);
  image.python_functions = std::vector<PythonFunction>();
  for (ImageSite& site : image.sites) site.stack = nodes[site.stack];
  image.modules = std::vector<ModuleFile>();
  image.places = std::vector<record::Place>();
  image.nodes = std::vector<PlaceNode>();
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
  PythonSources sources(python_files_seen_ns_);
  for (const auto& [function, places] : python_places_) {
    for (const auto& [line, place] : places) {
      frames.push_back(sources.frame_at(function, line));
      const auto end = static_cast<std::uint32_t>(frames.size());
      frames_at[place] = {end - 1, end};
    }
  }

  named.table.nodes.reserve(nodes_.size());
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
