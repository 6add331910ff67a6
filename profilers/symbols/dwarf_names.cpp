#include "symbols/dwarf_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <functional>

#include "symbols/symbolizer.hpp"

namespace peakmark {
namespace {

/// Follows a chain of references to its end. In a damaged file it may be a loop.
Dwarf_Die follow(Dwarf_Die entry, unsigned reference) {
  constexpr int kLongestChain = 16;
  Dwarf_Attribute attribute;
  Dwarf_Die next;
  for (int step = 0; step < kLongestChain; ++step) {
    if (!dwarf_formref_die(dwarf_attr(&entry, reference, &attribute), &next)) break;
    entry = next;
  }
  return entry;
}

const char* symbol_of(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}) {
    if (dwarf_attr_integrate(&function, name, &attribute)) return dwarf_formstring(&attribute);
  }
  return nullptr;
}

}  // namespace

Dwarf_Die origin_of(Dwarf_Die function) { return follow(function, DW_AT_abstract_origin); }

std::uint64_t number_of(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value) == 0 ? value : 0;
}

const DwarfNames::Entry& DwarfNames::name_of(Dwarf_Die function, bool has_scopes) {
  Dwarf_Die origin = origin_of(function);
  const auto [place, is_new] = entries_.try_emplace(origin.addr);
  Entry& entry = place->second;
  if (!is_new) return entry;

  // In C, a linkage name is only an assembler's alias, such as __GI_fopen.
  if (const char* const symbol = has_scopes ? symbol_of(origin) : nullptr) {
    entry = {Function(demangle(symbol), symbol), true};
  } else if (const char* const name = dwarf_diename(&origin)) {
    entry.function = {has_scopes ? scope_of(follow(origin, DW_AT_specification)) + name : name, ""};
  }
  entry.types = signatures_.of(origin);
  return entry;
}

std::string DwarfNames::scope_of(Dwarf_Die declaration) {
  Dwarf_Die parent;
  if (!dwarf_diecu(&declaration, &parent, nullptr, nullptr)) return {};
  std::string scope;
  while (true) {
    // Entries have no link to their parent, but each lies between it and the parent's sibling.
    const std::vector<Dwarf_Die>& children = children_of(parent);
    const auto after = std::partition_point(children.begin(), children.end(), [&](auto& child) {
      return std::less_equal<>()(child.addr, declaration.addr);
    });
    if (after == children.begin() || after[-1].addr == declaration.addr) return scope;
    parent = after[-1];

    const int tag = dwarf_tag(&parent);
    if (tag == DW_TAG_lexical_block) continue;
    if (tag == DW_TAG_subprogram) {
      scope = name_of(parent, true).function.name;
    } else if (const char* const name = dwarf_diename(&parent)) {
      scope += name;
    } else {
      scope += tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    }
    scope += "::";
  }
}

const std::vector<Dwarf_Die>& DwarfNames::children_of(Dwarf_Die parent) {
  const auto [place, is_new] = children_.try_emplace(parent.addr);
  Dwarf_Die child;
  if (is_new && dwarf_child(&parent, &child) == 0) {
    do {
      place->second.push_back(child);
    } while (dwarf_siblingof(&child, &child) == 0);
  }
  return place->second;
}

}  // namespace peakmark
