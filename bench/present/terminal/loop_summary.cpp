#include "present/terminal/loop_summary.hpp"

#include "model/names.hpp"
#include "present/terminal/table.hpp"
#include "present/wording/site_wording.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {

void print_loop_sites(const Terminal& out, const CaseResult& result, std::size_t top) {
  const Profile& profile = result.profile;
  if (!profile.loop) return;
  const std::vector<LoopSite>& sites = profile.loop->sites;
  out.line(case_label(result) + (sites.empty() ? " does not allocate" : "") + " in its timed loop",
           Style::bold);
  Table table;
  for (const auto& [name, figure] : kLoopFigures) {
    table.columns.push_back({metric_named(name).label, Align::right});
  }
  table.columns.insert(table.columns.end(), {{"function"}, {"line"}, {"called by"}});
  for (const LoopSite& site : sites) {
    if (top != 0 && table.rows.size() == top) break;
    std::vector<Cell>& row = table.rows.emplace_back();
    for (const auto& [name, figure] : kLoopFigures) {
      row.push_back(metric_cell(name, site.figures.*figure));
    }
    const std::vector<const Frame*> frames = profile.stacks.blame_and_callers(site.stack, 2);
    row.push_back({function_of(frames.empty() ? nullptr : frames[0]), Style::bold});
    row.push_back({frames.empty() ? "" : place_of(*frames[0])});
    row.push_back({frames.size() < 2 ? "" : caller_name(*frames[1]), Style::dim});
  }
  if (!sites.empty()) print_table(out, table);
  if (const std::size_t more = sites.size() - table.rows.size(); more > 0) {
    out.line("  and " + counted(more, "smaller site") + ", which `show --top 0` lists", Style::dim);
  }
  out.line();
}

}  // namespace peakmark
