#include "present/terminal/export_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "present/terminal/profile_summary.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

void print_what_was_chosen(const Terminal& out, const Selection& selection, const Choice& choice) {
  if (selection.cases_passed_over > 0) {
    out.line(fmt::format("Of {}, {} has the largest peak. Choose another with --case.",
                         counted(selection.cases_passed_over + 1, "case"),
                         case_label(selection.only_case())));
  }
  if (selection.process == nullptr) return;
  const std::size_t processes = selection.only_case().profile.process_count();
  if (processes > 1 && !choice.pid) {
    out.line(fmt::format("Of {}, pid {} has the largest peak. Choose another with --pid.",
                         counted(processes, "process"), selection.process->pid));
  }
  const auto is_shown = [&](const Site& site) { return amount_of(site, choice.measure) > 0; };
  if (selection.warnings.empty() && std::ranges::none_of(selection.sites, is_shown)) {
    out.line(fmt::format("The measure '{}' is 0 at every {} site, so there is nothing to draw.",
                         name_of(choice.measure), name_of(choice.memory)));
  }
}

}  // namespace

void print_export_summary(const Terminal& out, const Format& format, const Selection& selection,
                          const Choice& choice) {
  print_what_was_chosen(out, selection, choice);
  for (const std::string& text : format.caveats ? format.caveats(selection) : selection.warnings) {
    out.warn(text);
  }
  if (format.scope == Scope::stacks || format.scope == Scope::timeline) {
    print_warnings(out, selection.only_case());
  }
}

}  // namespace peakmark
