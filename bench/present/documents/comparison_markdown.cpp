// Markdown for a pull request. Users' text is always code, where it can be no markup, link or
// mention.

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "model/secrets.hpp"
#include "present/documents/comparison_documents.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/text.hpp"
#include "present/wording/wording.hpp"
#include "suite/metric_key.hpp"

namespace peakmark {
namespace {

// The parts add up to less than the 65,536 characters that GitHub takes in a comment.
constexpr std::size_t kFindingsBytes = 30'000;
constexpr std::size_t kPartBytes = 7'000;
constexpr std::size_t kMaxTextWidth = 200;
constexpr std::size_t kMostReruns = 3;

using Lines = std::vector<std::string>;

/// More backticks than the text has in a row.
std::string fence_for(std::string_view text, std::size_t at_least) {
  std::string fence(at_least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

std::string code(std::string_view raw) {
  if (raw.empty()) return "";
  const std::string text = shortened(raw, kMaxTextWidth);
  const std::string fence = fence_for(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

/// As many as fit, and then how many did not.
std::string fitting(const Lines& pieces, std::size_t room, std::string_view rest_format) {
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (text.size() + pieces[i].size() > room) {
      return text + fmt::format(fmt::runtime(rest_format), pieces.size() - i);
    }
    text += pieces[i];
  }
  return text;
}

std::string block(std::string_view language, const Lines& lines) {
  const std::string text = fitting(lines, kPartBytes, "# and {} more\n");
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

/// Empty if it has no rows.
std::string table_text(const Table& table, std::size_t room = SIZE_MAX) {
  if (table.rows.empty()) return "";
  std::string titles = "|";
  std::string rule = "|";
  Lines rows(table.rows.size(), "|");
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    titles += " " + capitalized(column.title) + " |";
    rule += column.align == Align::right ? "--:|" : "---|";
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] += " " + cell_text(column, table.rows[row][i]) + " |";
    }
  }
  for (std::string& row : rows) row += '\n';
  return fmt::format("{}\n{}\n{}\n", titles, rule, fitting(rows, room, "| and {} more |\n"));
}

std::string finding_text(const CaseComparison& result) {
  std::string text = fmt::format("#### {}: {}\n\n", code(result.label()), name_of(result.verdict));
  if (!result.reason.empty()) text += result.reason + "\n\n";
  return text + table_text(metric_table(result)) + table_text(site_change_table(result));
}

std::string assertions_text(const Comparison& comparison) {
  Table table{{{"case"}, {"assertion"}, {"result"}}};
  for (const AssertionCheck* check : open_checks(comparison.assertions)) {
    table.rows.push_back({{check->subject}, {check->text}, {describe_check(*check)}});
  }
  return table.rows.empty() ? "" : "#### Assertions\n\n" + table_text(table, kPartBytes);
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

Lines reproducing_commands(const Comparison& comparison, const ComparedFiles& files) {
  Lines flags;
  for (const std::string& text : files.tolerances) flags.insert(flags.end(), {"--tolerance", text});
  Lines commands = {command_line("peakmark compare", {files.base, files.candidate}, flags)};
  for (const CaseComparison* result : findings(comparison)) {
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
  Lines sections;
  for (const CaseComparison* result : findings(comparison)) {
    sections.push_back(finding_text(*result));
  }
  sink(fitting(sections, kFindingsBytes,
               "There is no room for {} more; see the command below.\n\n"));
  sink(assertions_text(comparison));
  if (const Table table = unchanged_table(comparison, "case"); !table.rows.empty()) {
    sink(fmt::format("<details><summary>{} unchanged</summary>\n\n{}</details>\n\n",
                     table.rows.size(), table_text(table, kPartBytes)));
  }

  Lines warnings;
  for (const std::string& text : all_warnings(comparison))
    warnings.push_back(printable(text) + "\n");
  if (!warnings.empty()) sink("Warnings:\n\n" + block("text", warnings));
  for (const std::string& line : advice(comparison)) sink(line + "\n\n");
  sink("To reproduce:\n\n" + block("sh", reproducing_commands(comparison, files)));
}

}  // namespace peakmark
