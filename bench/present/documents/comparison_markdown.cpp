// Markdown for a pull request. Users' text is always code, where it can be no markup, link or
// mention.

#include <fmt/format.h>

#include <algorithm>

#include "model/names.hpp"
#include "model/secrets.hpp"
#include "present/documents/comparison_documents.hpp"
#include "present/wording/comparison_wording.hpp"
#include "present/wording/text.hpp"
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

/// A table is cut at its bars before code is recognised.
std::string cell(std::string_view raw) {
  std::string text;
  for (const char c : code(raw)) text += c == '|' ? "\\|" : std::string(1, c);
  return text;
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

std::string finding_text(const CaseComparison& result) {
  std::string text = fmt::format("#### {}: {}\n\n", code(result.label()), name_of(result.verdict));
  if (!result.reason.empty()) text += result.reason + "\n\n";
  if (const std::vector<MetricRow> rows = telling_rows(result); !rows.empty()) {
    text += "| Metric | Base | New | Change | Verdict |\n|---|--:|--:|--:|---|\n";
    for (const MetricRow& row : rows) {
      text +=
          fmt::format("| {0} | {1} | {2} | {3} | {5}{4}{5} |\n", cell(row.figure), row.base,
                      row.candidate, row.change, row.verdict, row.gate == Gate::failed ? "**" : "");
    }
    text += "\n";
  }
  if (const std::vector<SiteRow> rows = site_rows(result); !rows.empty()) {
    text += "| At the peak | Function | Line | Called by |\n|--:|---|---|---|\n";
    for (const SiteRow& row : rows) {
      text += fmt::format("| {} | {} | {} | {} |\n", row.change, cell(row.function),
                          cell(row.place), cell(row.callers));
    }
    text += "\n";
  }
  return text;
}

std::string assertions_text(const Comparison& comparison) {
  Lines rows;
  for (const AssertionCheck* check : open_checks(comparison.assertions)) {
    rows.push_back(fmt::format("| {} | {} | {} |\n", cell(check->subject), cell(check->text),
                               cell(describe_check(*check))));
  }
  if (rows.empty()) return "";
  return "#### Assertions\n\n| Case | Assertion | Result |\n|---|---|---|\n" +
         fitting(rows, kPartBytes, "| and {} more | | |\n") + "\n";
}

std::string unchanged_text(const Comparison& comparison) {
  Lines rows;
  for (const CaseComparison& result : comparison.cases) {
    if (is_finding(result)) continue;
    const MetricComparison* const metric = leading_metric(result);
    const MetricRow row = metric != nullptr ? row_of(*metric) : MetricRow{};
    rows.push_back(fmt::format("| {} | {} | {} | {} | {} |\n", cell(result.label()),
                               cell(row.figure), row.base, row.candidate, row.change));
  }
  if (rows.empty()) return "";
  return fmt::format(
      "<details><summary>{} unchanged</summary>\n\n| Case | Metric | Base | New | Change |\n"
      "|---|---|--:|--:|--:|\n{}\n</details>\n\n",
      rows.size(), fitting(rows, kPartBytes, "| and {} more | | | | |\n"));
}

/// A word with control characters is spelled as bash's $'...', so that it stays on one line.
std::string shell_word(std::string_view word) {
  if (printable(word) == word) return shell_quoted(word);
  std::string text = "$'";
  for (const unsigned char c : word) {
    const bool is_plain = c >= ' ' && c < 0x7F && c != '\'' && c != '\\';
    text += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02x}", c);
  }
  return text + "'";
}

/// Puts `flags` before any command that the arguments end in.
std::string command_line(std::string text, Lines arguments, const Lines& flags) {
  arguments.insert(std::ranges::find(arguments, "--"), flags.begin(), flags.end());
  for (const std::string& word : arguments) text += " " + shell_word(word);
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
  sink(unchanged_text(comparison));

  Lines warnings;
  for (const std::string& text : all_warnings(comparison))
    warnings.push_back(printable(text) + "\n");
  if (!warnings.empty()) sink("Warnings:\n\n" + block("text", warnings));
  for (const std::string& line : advice(comparison)) sink(line + "\n\n");
  sink("To reproduce:\n\n" + block("sh", reproducing_commands(comparison, files)));
}

}  // namespace peakmark
