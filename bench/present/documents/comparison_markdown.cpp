// Markdown for a pull request. Users' text is always code, where it can be no markup, link or
// mention.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "model/names.hpp"
#include "model/secrets.hpp"
#include "model/utf8.hpp"
#include "present/documents/comparison_documents.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/rename_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"
#include "suite/metric_key.hpp"

namespace peakmark {
namespace {

// GitHub takes 65,536 characters in a comment. Each part has its room, in bytes, which are no
// fewer.
constexpr std::size_t kWorstBytes = 12'000;
constexpr std::size_t kOtherFindingsBytes = 16'000;
constexpr std::size_t kPartBytes = 5'000;
/// For the headline, the renames, the advice and the titles, whose lengths are bounded.
constexpr std::size_t kFrameBytes = 12'000;
static_assert(kWorstBytes + kOtherFindingsBytes + 5 * kPartBytes + kFrameBytes <= 65'536);

/// How many of a list are shown before the rest is folded.
constexpr std::size_t kMostShown = 5;
constexpr std::size_t kMaxNameBytes = 400;
constexpr std::size_t kMaxWarningBytes = 800;
constexpr std::size_t kMostReruns = 3;

using Lines = std::vector<std::string>;

/// More backticks than the text has in a row.
std::string fence_for(std::string_view text, std::size_t at_least) {
  std::string fence(at_least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

/// Wide and combining characters take more bytes than columns.
std::string within_bytes(std::string_view raw, std::size_t most_bytes) {
  std::string text = printable(raw);
  for (std::size_t width = most_bytes / 2; text.size() > most_bytes; width /= 2) {
    text = width > 3 ? shortened(raw, width) : valid_utf8(text.substr(0, most_bytes / 2)) + "...";
  }
  return text;
}

std::string code(std::string_view raw) {
  if (raw.empty()) return "";
  const std::string text = within_bytes(shortened(raw, kMaxNameBytes / 2), kMaxNameBytes);
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string folded(std::string_view summary, std::string_view text) {
  return fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", summary, text);
}

std::string left_out(std::size_t count) {
  if (count == 0) return "";
  return fmt::format("There is no room for {} more, which `peakmark compare` prints.\n\n",
                     format_count(static_cast<double>(count)));
}

/// The lines that fit, with their fences. `rest_format` takes how many did not.
std::string block(std::string_view language, std::span<const std::string> lines,
                  std::string_view rest_format) {
  std::string text;
  std::size_t skipped = 0;
  for (const std::string& line : lines) {
    const bool may_fit = text.size() + line.size() <= kPartBytes;
    if (may_fit && text.size() + line.size() + 2 * fence_for(text + line, 3).size() <= kPartBytes) {
      text += line;
    } else {
      ++skipped;
    }
  }
  if (skipped != 0) text += fmt::format(fmt::runtime(rest_format), skipped);
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence_for(text, 3), language, text);
}

std::string cell_text(const Column& column, const Cell& cell) {
  if (column.align == Align::right || column.is_prose) {
    return cell.style == Style::fault ? "**" + cell.text + "**" : cell.text;
  }
  // A table is cut at its bars before code is recognised.
  std::string text;
  for (const char c : code(cell.text)) text += c == '|' ? "\\|" : std::string(1, c);
  return text;
}

/// The first rows that fit. Empty if it has none.
std::string table_text(const Table& table, std::size_t room = SIZE_MAX) {
  if (table.rows.empty()) return "";
  std::string text = "|";
  std::string rule = "|";
  for (const Column& column : table.columns) {
    text += " " + capitalized(column.title) + " |";
    rule += column.align == Align::right ? "--:|" : "---|";
  }
  text += "\n" + rule + "\n";
  std::size_t shown = 0;
  for (; shown < table.rows.size(); ++shown) {
    std::string row = "|";
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      row += " " + cell_text(table.columns[i], table.rows[shown][i]) + " |";
    }
    if (text.size() + row.size() >= room) break;
    text += row + "\n";
  }
  return text + "\n" + left_out(table.rows.size() - shown);
}

std::string finding_text(const CaseComparison& result) {
  std::string text = fmt::format("#### {}: {}\n\n", code(result.label()), name_of(result.verdict));
  if (!result.reason.empty()) text += result.reason + "\n\n";
  return text + table_text(metric_table(result)) + table_text(site_change_table(result));
}

/// A row for each, under a count of their verdicts.
std::string folded_findings(std::span<const CaseComparison* const> cases) {
  Table table{{{"case"},
               {.title = "verdict", .is_prose = true},
               {"metric"},
               {"base", Align::right},
               {"new", Align::right},
               {"change", Align::right}}};
  std::vector<Verdict> verdicts;
  for (const CaseComparison* result : cases) {
    if (std::ranges::count(verdicts, result->verdict) == 0) verdicts.push_back(result->verdict);
    std::vector<Cell> row = {{result->label()}, {std::string(name_of(result->verdict))}};
    if (!result->reason.empty()) row[1].text += ". " + result->reason;
    if (const MetricComparison* const metric = worst_metric(*result)) {
      const std::string& name = metric->key.metric;
      if (!metric->thresholds.is_gated) row[1].text = describe_verdict(*metric);
      row.insert(row.end(), {Cell{text_of(metric->key)}, metric_cell(name, metric->base),
                             metric_cell(name, metric->candidate), change_cell(*metric)});
    }
    row.resize(table.columns.size());
    table.rows.push_back(std::move(row));
  }
  Lines counts;
  for (const Verdict verdict : verdicts) {
    counts.push_back(
        fmt::format("{} {}{}", std::ranges::count(cases, verdict, &CaseComparison::verdict),
                    verdict == Verdict::unchanged ? "otherwise " : "", name_of(verdict)));
  }
  return folded(fmt::format("{}: {}", counted(cases.size(), "more case"), fmt::join(counts, ", ")),
                table_text(table, kOtherFindingsBytes));
}

std::string findings_text(std::span<const CaseComparison* const> cases) {
  std::string text;
  for (std::size_t shown = 0; shown < kMostShown && !cases.empty(); ++shown) {
    const std::string section = finding_text(*cases[0]);
    if (text.size() + section.size() > kWorstBytes) break;
    text += section;
    cases = cases.subspan(1);
  }
  return cases.empty() ? text : text + folded_findings(cases);
}

std::string assertions_text(const Comparison& comparison) {
  Table first{{{"case"}, {"assertion"}, {"result"}}};
  Table rest = first;
  for (const AssertionCheck* check : open_checks(comparison.assertions)) {
    Table& table = first.rows.size() < kMostShown ? first : rest;
    table.rows.push_back({{check->subject}, {check->text}, {describe_check(*check)}});
  }
  if (first.rows.empty()) return "";
  std::string text = "#### Assertions\n\n" + table_text(first, kPartBytes);
  if (rest.rows.empty()) return text;
  return text + folded(counted(rest.rows.size(), "more check"), table_text(rest, kPartBytes));
}

std::string warnings_text(const Comparison& comparison) {
  Lines lines;
  for (const std::string& text : all_warnings(comparison)) {
    lines.push_back(within_bytes(text, kMaxWarningBytes) + "\n");
  }
  if (lines.empty()) return "";
  const std::string text = block("text", lines, "and {} more, which peakmark compare prints\n");
  return lines.size() <= kMostShown ? "Warnings:\n\n" + text
                                    : folded(counted(lines.size(), "warning"), text);
}

/// Puts `flags` before any command that the arguments end in.
std::string command_line(std::string text, Lines arguments, const Lines& flags) {
  arguments.insert(std::ranges::find(arguments, "--"), flags.begin(), flags.end());
  for (const std::string& word : arguments) text += " " + shell_quoted(word);
  return text + "\n";
}

/// A rerun has one case, so it must not take the place of the whole run's results.
std::string rerun_file(const ComparedFiles& files) {
  std::string name = "peakmark-rerun.json";
  for (int n = 2; files.base.ends_with(name) || files.candidate.ends_with(name); ++n) {
    name = fmt::format("peakmark-rerun-{}.json", n);
  }
  return name;
}

/// `run` would refuse a tolerance that is for other cases.
Lines rerun_flags(const CaseComparison& result, const ComparedFiles& files) {
  Lines flags;
  for (const std::string& text : files.tolerances) {
    const std::string words = split_off_case_words(text).second;
    if (!matches_words(result.name, result.params, result.allocator, words)) continue;
    flags.insert(flags.end(), {"--tolerance", text});
  }
  flags.insert(flags.end(), {"--baseline", files.base, "-o", rerun_file(files)});
  return flags;
}

Lines reproducing_commands(const BriefFindings& found, const ComparedFiles& files) {
  Lines flags;
  for (const std::string& text : files.tolerances) flags.insert(flags.end(), {"--tolerance", text});
  Lines commands = {command_line("peakmark compare", {files.base, files.candidate}, flags)};
  for (const CaseComparison* result : found.cases) {
    if (result->gate == Gate::passed || commands.size() > kMostReruns) break;
    if (!result->candidate_outcome || result->run_arguments.empty()) continue;
    commands.push_back(
        command_line("peakmark run", result->run_arguments, rerun_flags(*result, files)));
  }
  const Lines marks = marks_in(fmt::format("{}", fmt::join(commands, "")));
  if (!marks.empty()) {
    commands.insert(
        commands.begin(),
        printable(fmt::format("# First fill in the secrets: {}", fmt::join(marks, ", "))) + "\n");
  }
  return commands;
}

}  // namespace

void write_comparison_markdown(const TextSink& sink, const Comparison& comparison,
                               const ComparedFiles& files) {
  sink(fmt::format("### Memory\n\n**{}**\n\n", headline(comparison)));
  const BriefFindings found = brief_findings(comparison, code);
  for (const std::string& line : found.renames) sink(line + "\n\n");
  sink(findings_text(found.cases));
  sink(assertions_text(comparison));
  if (const Table table = unchanged_table(comparison, "case"); !table.rows.empty()) {
    sink(folded(fmt::format("{} unchanged", table.rows.size()), table_text(table, kPartBytes)));
  }
  sink(warnings_text(comparison));
  for (const std::string& line : advice(comparison)) sink(line + "\n\n");
  sink("To reproduce:\n\n" +
       block("sh", reproducing_commands(found, files), "# and {} more, too long for a comment\n"));
}

}  // namespace peakmark
