#include "predict/sites/site_names.hpp"

#include <algorithm>

namespace peakmark::forecast {
namespace {

template <class Map>
std::uint32_t number_for(Map& numbers, const typename Map::key_type& key) {
  return numbers.try_emplace(key, static_cast<std::uint32_t>(numbers.size() + 1)).first->second;
}

bool stands_for_omitted_frames(const Frame& frame) {
  return frame.module.empty() && frame.is_runtime && !frame.is_python;
}

}  // namespace

SiteNames::SiteNames(const std::vector<const StackTable*>& tables) {
  for (const StackTable* table : tables) find_recursion(*table);
  for (const StackTable* table : tables) add_table(*table);
}

std::vector<std::uint32_t> SiteNames::functions_of(const StackTable& table) {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(table.frames.size());
  for (const Frame& frame : table.frames) {
    numbers.push_back(number_for(functions_, function_identity(frame)));
  }
  return numbers;
}

void SiteNames::find_recursion(const StackTable& table) {
  const std::vector<std::uint32_t> functions = functions_of(table);
  for (const StackNode& node : table.nodes) {
    const std::uint32_t function = functions[node.frame];
    if (recursive_functions_.contains(function)) continue;
    for (StackId outer = node.caller; outer != kNoStack; outer = table.nodes[outer].caller) {
      if (functions[table.nodes[outer].frame] == function) recursive_functions_.insert(function);
    }
  }
}

SiteKey SiteNames::caller_without_recursion(SiteKey caller, std::uint32_t function) {
  if (!recursive_functions_.contains(function)) return caller;
  for (SiteKey outer = caller; outer != kUnknown; outer = calls_[outer].caller) {
    if (calls_[outer].function == function) return calls_[outer].caller;
  }
  // A stack that lost its outer frames gets those with which the recursion was first entered.
  const SiteKey first_caller = first_callers_.try_emplace(function, caller).first->second;
  return calls_[caller].is_cut_off ? first_caller : caller;
}

void SiteNames::add_table(const StackTable& table) {
  const std::vector<std::uint32_t> functions = functions_of(table);
  // A compiler inlines a recursive function into itself, so one line there has several addresses.
  std::set<std::pair<std::string_view, std::uint64_t>> copied_addresses;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Frame& frame = table.frames[i];
    if (recursive_functions_.contains(functions[i])) {
      copied_addresses.emplace(frame.module, frame.offset);
    }
  }

  std::vector<SiteKey>& keys = keys_.emplace_back();
  for (const StackNode& node : table.nodes) {
    const Frame& frame = table.frames[node.frame];
    const std::uint32_t function = functions[node.frame];
    const std::uint32_t line_key = number_for(places_, {line_identity(frame), 0});
    const std::uint32_t place = copied_addresses.contains({frame.module, frame.offset})
                                    ? line_key
                                    : number_for(places_, {line_identity(frame), frame.offset});
    const SiteKey caller =
        caller_without_recursion(node.caller == kNoStack ? kUnknown : keys[node.caller], function);
    const auto [child, is_new] =
        children_.try_emplace({caller, place}, static_cast<SiteKey>(calls_.size()));
    if (is_new) {
      const bool is_cut_off = calls_[caller].is_cut_off || stands_for_omitted_frames(frame);
      calls_.push_back({&table, static_cast<StackId>(keys.size()), function, caller, is_cut_off});
    }
    keys.push_back(child->second);
  }
}

SiteNames::Name SiteNames::name_of(SiteKey key) const {
  if (key == kUnknown) return {};
  const Call& call = calls_[key];
  const Frame* const blame = call.table->blame(call.stack);
  const std::vector<const Frame*> frames = call.table->frames_of(call.stack);
  const auto owner = std::find_if(std::ranges::find(frames, blame), frames.end(), [](auto* frame) {
    return !frame->is_runtime && !frame->is_inlined;
  });
  return {*blame, owner != frames.end() ? **owner : *blame};
}

std::uint32_t SiteNames::line_key_of(SiteKey key) const {
  if (key == kUnknown) return 0;
  return places_.at({line_identity(*calls_[key].table->blame(calls_[key].stack)), 0});
}

}  // namespace peakmark::forecast
