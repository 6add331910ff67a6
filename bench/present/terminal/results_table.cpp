#include "present/terminal/results_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "cluster/shard.hpp"
#include "model/names.hpp"
#include "model/summary.hpp"
#include "present/terminal/profile_summary.hpp"
#include "present/terminal/table.hpp"
#include "present/wording/wording.hpp"

namespace peakmark {
namespace {

using Sweep = std::span<const CaseResult>;

constexpr std::size_t kMaxCellWidth = 80;
constexpr int kTailLines = 10;

bool is_same_sweep(const CaseResult& a, const CaseResult& b) {
  return a.kind == b.kind && (a.name == b.name || a.params.empty() || a.kind == CaseKind::gbench) &&
         std::ranges::equal(a.params, b.params, {}, &Parameter::name, &Parameter::name);
}

/// Half the range of the repeats, as a share of their median. Empty when that rounds to nothing.
std::string format_spread(const std::vector<double>& values) {
  const double middle = median(values).value_or(0);
  if (middle <= 0) return "";
  const auto [low, high] = std::ranges::minmax(values);
  const double percent = (high - low) / 2 / middle * 100;
  if (percent < 0.05) return "";
  return fmt::format("±{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

template <typename CellOf>
void add_column(Table& table, Sweep sweep, Column column, const CellOf& cell_of) {
  table.columns.push_back(std::move(column));
  for (std::size_t i = 0; i < sweep.size(); ++i) table.rows[i].push_back(cell_of(sweep[i]));
}

/// What varies becomes a column. Gives the rest, as a title.
std::string add_identity(Table& table, Sweep sweep) {
  std::vector<std::string> title;
  const auto add = [&](const std::string& heading, const std::string& prefix, const auto& text_of) {
    const std::string first = text_of(sweep[0]);
    if (std::ranges::all_of(sweep, [&](const auto& c) { return text_of(c) == first; })) {
      title.push_back(prefix + first);
      return;
    }
    add_column(table, sweep, {.title = heading, .max_width = kMaxCellWidth},
               [&](const auto& c) { return Cell{text_of(c)}; });
  };
  add("case", "", [](const CaseResult& c) { return c.name; });
  for (std::size_t i = 0; i < sweep[0].params.size(); ++i) {
    const std::string& name = sweep[0].params[i].name;
    add(name, name + "=", [&](const CaseResult& c) { return c.params[i].value; });
  }
  add("allocator", "allocator=", [](const CaseResult& c) {
    if (is_allocator_unconfirmed(c)) return c.allocator.name + " (unconfirmed)";
    const bool is_other = c.bound_allocator && c.bound_allocator->name != c.allocator.name;
    return is_other ? fmt::format("{} (got {})", c.allocator.name, c.bound_allocator->name)
                    : c.allocator.name;
  });
  return fmt::format("{}", fmt::join(title, "  "));
}

bool is_from_probed_pass(const CaseResult& result) {
  const std::vector<const Sample*> samples = telling_samples(result);
  // A benchmark has no other pass.
  return result.kind != CaseKind::gbench && !samples.empty() &&
         samples[0]->rss_and_time_from == Pass::probed &&
         value_of(samples[0]->metrics, metric::kWall);
}

void add_metric(Table& table, Sweep sweep, const Metric& metric,
                const std::optional<std::string>& phase) {
  const auto values = [&](const CaseResult& c) { return values_of(c, metric.name, phase); };
  const auto is_telling = [&](const CaseResult& c) {
    if (metric.scope == Metric::loop) {
      return !phase && !c.samples.empty() && c.samples[0].metrics.contains(metric.name);
    }
    // The time and the allocations of a benchmark's process are mostly its set-up's.
    const bool is_peak = std::string_view(metric.name).starts_with("peak_");
    if (c.profile.loop && !phase && !is_peak) return false;
    return !repeats_peak_heap(metric, c) && median(values(c)).value_or(0) >= metric.column_from;
  };
  if (std::ranges::none_of(sweep, is_telling)) return;
  add_column(table, sweep, {metric.label, Align::right},
             [&](const CaseResult& c) { return metric_cell(metric.name, median(values(c))); });
  add_column(table, sweep, {.is_suffix = true}, [&](const CaseResult& c) {
    const bool is_marked = metric.noise == Metric::machine && !phase && is_from_probed_pass(c);
    return Cell{(is_marked ? "*" : "") + format_spread(values(c)), Style::dim};
  });
}

/// A scenario's own figures: those that vary as a table, and the rest on one line.
void print_counters(const Terminal& out, Sweep sweep) {
  std::vector<Counters> counters;
  std::set<std::string> names;
  for (const CaseResult& result : sweep) {
    counters.push_back(summarize(result).counters);
    for (const auto& [name, value] : counters.back()) names.insert(name);
  }
  Table table;
  table.rows.resize(sweep.size());
  add_identity(table, sweep);
  const std::size_t identity_columns = table.columns.size();
  std::vector<std::string> shared;
  for (const std::string& name : names) {
    const auto text_of = [&](const CaseResult& c) {
      const Counters& own = counters[&c - sweep.data()];
      return own.contains(name) ? format_counter(name, own.at(name)) : "";
    };
    if (std::ranges::all_of(sweep,
                            [&](const auto& c) { return text_of(c) == text_of(sweep[0]); })) {
      shared.push_back(name + " " + text_of(sweep[0]));
    } else {
      add_column(table, sweep, {name, Align::right},
                 [&](const CaseResult& c) { return Cell{text_of(c)}; });
    }
  }
  std::erase_if(table.rows, [&](const std::vector<Cell>& row) {
    return std::ranges::all_of(std::span(row).subspan(identity_columns),
                               [](const Cell& cell) { return cell.text.empty(); });
  });
  print_apart(out, table);
  if (!shared.empty()) out.line(fmt::format("  {}", fmt::join(shared, ", ")), Style::dim);
}

void print_sweep(const Terminal& out, Sweep sweep, const std::optional<std::string>& phase) {
  Table table;
  table.rows.resize(sweep.size());
  const std::string title = add_identity(table, sweep);
  for (const Metric& metric : kMetrics) add_metric(table, sweep, metric, phase);
  add_column(table, sweep, {"status"}, [](const CaseResult& c) {
    const Status status = c.outcome.status;
    return Cell{status == Status::ok ? "" : std::string(name_of(status)),
                status == Status::skipped ? Style::warning : Style::fault};
  });
  if (!title.empty()) out.line(title, Style::bold);
  print_table(out, table);
  if (sweep[0].kind == CaseKind::scenario && !phase) print_counters(out, sweep);
  out.line();
}

void print_legend(const Terminal& out, const Results& results,
                  const std::optional<std::string>& phase) {
  const auto any_case = [&](const auto& test) { return std::ranges::any_of(results.cases, test); };
  if (any_case([](const CaseResult& c) { return telling_samples(c).size() > 1; })) {
    out.line("Medians of the repeats; ± is half their range, and is left out below 0.05%.",
             Style::dim);
  }
  if (const std::vector<std::string> versions = library_versions(results); !versions.empty()) {
    out.line(fmt::format("Libraries: {}.", fmt::join(versions, ", ")), Style::dim);
  }
  if (phase) {
    out.line(fmt::format("These are the figures of the phase '{}', under the probe.", *phase),
             Style::dim);
    return;
  }
  if (any_case(is_from_probed_pass)) out.line("* Measured under the probe.", Style::dim);
  if (const std::vector<std::string> names = phase_names(results); !names.empty()) {
    const std::string list = fmt::format("{}", fmt::join(names, ", "));
    out.line(fmt::format("Phases: {}. See one with `show --phase NAME`.",
                         shortened(list, kMaxCellWidth)),
             Style::dim);
  }
}

std::string_view last_lines(std::string_view text, int count) {
  text = text.substr(0, text.find_last_not_of("\r\n") + 1);
  for (std::size_t i = text.size(); i > 0; --i) {
    if (text[i - 1] == '\n' && --count == 0) return text.substr(i);
  }
  return text;
}

void print_fault(const Terminal& out, const CaseResult& result) {
  const bool is_skipped = result.outcome.status == Status::skipped;
  out.line(fmt::format("{} {}", case_label(result), describe_outcome(result)),
           is_skipped ? Style::warning : Style::fault);
  out.lines("  ", result.reason);
  if (!is_skipped) {
    print_failed_allocation(out, result, 3);
    const bool has_reached_limit =
        result.outcome.status == Status::over_budget && result.limits.has_watched_limit();
    if (result.out_of_memory || has_reached_limit) print_holders(out, result.profile);
    const std::string_view tail = last_lines(result.output_tail, kTailLines);
    if (tail != result.reason) out.lines("  | ", tail);
  }
  out.line();
}

}  // namespace

std::vector<std::string> phase_names(const Results& results) {
  std::vector<std::string> names;
  for (const CaseResult& result : results.cases) {
    for (const Sample& sample : result.samples) {
      for (const Phase& phase : sample.phases) {
        if (std::ranges::count(names, phase.name) == 0) names.push_back(phase.name);
      }
    }
  }
  return names;
}

void print_results(const Terminal& out, const Results& results,
                   const std::optional<std::string>& phase) {
  // That the figures are those of a job which ran out of memory must be read before them.
  for (const CaseResult& result : results.cases) {
    if (result.out_of_memory) print_fault(out, result);
  }
  const auto end = results.cases.end();
  for (auto first = results.cases.begin(); first != end;) {
    const auto last =
        std::find_if(first, end, [&](const CaseResult& c) { return !is_same_sweep(*first, c); });
    print_sweep(out, {first, last}, phase);
    first = last;
  }
  for (const CaseResult& result : results.cases) {
    if (result.outcome.status != Status::ok && !result.out_of_memory) print_fault(out, result);
  }
  const auto warnings = shared_warnings(results);
  for (const auto& [warning, cases] : warnings) {
    out.write(fmt::format("Warning for {}: ", cases), Style::warning);
    out.line(warning);
  }
  if (!warnings.empty()) out.line();
  print_legend(out, results, phase);
  if (const std::string warning = unlike_machines(results); !warning.empty()) {
    out.line(warning, Style::warning);
  }
  if (const std::optional<Shard>& shard = results.shard) {
    out.line(fmt::format(
        "This is shard {}/{}, with {} of {}. Join the shards with: peakmark merge FILE...",
        shard->number, shard->count, results.cases.size(),
        counted(static_cast<std::size_t>(shard->matrix_cases), "case")));
  }
  if (results.is_interrupted) {
    out.line("The run was interrupted after " + counted(results.cases.size(), "case") + ".",
             Style::warning);
  }
}

}  // namespace peakmark
