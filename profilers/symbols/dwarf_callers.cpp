#include "symbols/dwarf_callers.hpp"

#include <dwarf.h>

#include <set>

#include "symbols/direct_calls.hpp"
#include "symbols/dwarf_names.hpp"

namespace peakmark {
namespace {

/// The inlined and out-of-line copies of a function under a scope.
void find_copies(Dwarf_Die scope, const void* origin, int depth, std::vector<Dwarf_Die>& copies) {
  constexpr int kDeepest = 1000;
  Dwarf_Die child;
  if (depth > kDeepest || dwarf_child(&scope, &child) != 0) return;
  do {
    const int tag = dwarf_tag(&child);
    const bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_code && origin_of(child).addr == origin) {
      copies.push_back(child);
    } else if (is_code || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace) {
      find_copies(child, origin, depth + 1, copies);
    }
  } while (dwarf_siblingof(&child, &child) == 0);
}

}  // namespace

bool UnitCallers::are_several(Dwarf_Die function) {
  const void* const origin = origin_of(function).addr;
  const auto [known, is_new] = known_.try_emplace(origin, false);
  if (!is_new) return known->second;

  std::vector<Dwarf_Die> copies;
  find_copies(unit_.entry, origin, 0, copies);
  std::set<std::pair<std::string, std::uint64_t>> places;
  for (Dwarf_Die copy : copies) {
    std::vector<Dwarf_Addr> starts;
    unit_.for_each_range(copy, [&](Dwarf_Addr start, Dwarf_Addr) { starts.push_back(start); });
    if (dwarf_tag(&copy) == DW_TAG_inlined_subroutine) {
      places.emplace(lines_.path_of(number_of(copy, DW_AT_call_file)),
                     number_of(copy, DW_AT_call_line));
    } else if (module_ != nullptr && !starts.empty()) {
      const std::vector<std::uint64_t> calls = DirectCalls(*module_).first_to(starts[0]);
      const std::vector<SourceLine> lines = lines_.lines_at(calls, module_->code_start());
      for (std::size_t at = 0; at < calls.size(); ++at) {
        // A call from another unit has no line here, and goes by its address.
        const bool has_line = lines[at].line != 0;
        places.emplace(has_line ? lines_.path_of(lines[at].file) : "",
                       has_line ? lines[at].line : calls[at]);
      }
    }
  }
  return known->second = places.size() > 1;
}

}  // namespace peakmark
