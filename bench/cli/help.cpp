#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "suite/complaints.hpp"

namespace peakmark {
namespace {

constexpr const char* kMainOpening = R"(Measure, explain and compare the memory that programs use.

Examples:
  peakmark profile -- python etl.py                     which lines hold the memory?
  peakmark run -o main.json -- ./job input.dat          save a baseline...
  peakmark run --baseline main.json -- ./job input.dat  ...and fail if the job has grown
  peakmark predict --rows-of big.csv --budget 16GiB -- ./job big.csv    will it fit?
  peakmark report peakmark-job.json                     draw saved results as a page

Usage: peakmark COMMAND [OPTIONS]
       peakmark --version
)";

struct HelpRow {
  std::string heading;
  std::string name;
  std::string text;
};

/// The headings come in the order of their first rows.
std::string under_headings(std::vector<HelpRow> rows) {
  std::size_t width = 0;
  for (const HelpRow& row : rows) width = std::max(width, row.name.size());
  std::string text;
  while (!rows.empty()) {
    const std::string heading = rows[0].heading;
    text += fmt::format("\n{}:\n", heading);
    for (const HelpRow& row : rows) {
      if (row.heading == heading) text += fmt::format("  {:{}}  {}\n", row.name, width, row.text);
    }
    std::erase_if(rows, [&](const HelpRow& row) { return row.heading == heading; });
  }
  return text;
}

std::string usage_line(const Command& command) {
  std::string line = "Usage: peakmark " + command.name;
  if (!std::ranges::all_of(command.flags, &Flag::is_argument)) line += " [OPTIONS]";
  for (const Flag& flag : command.flags) {
    const char* const more = flag.destination.is_repeatable ? "..." : "";
    if (!flag.is_argument() && flag.rules.is_required) {
      line += fmt::format(" {} {}", flag.usage.substr(0, flag.usage.find_first_of(", ")),
                          flag.value_name());
    } else if (flag.is_argument()) {
      line += flag.rules.is_required ? fmt::format(" {}{}", flag.usage, more)
                                     : fmt::format(" [{}{}]", flag.usage, more);
    }
  }
  return command.measured == nullptr ? line : line + " [-- COMMAND...]";
}

int print_help(const std::vector<Command>& commands, const std::string& name) {
  const Words names = shown_names(commands);
  if (!name.empty() && std::ranges::count(names, name) == 0) {
    throw InputError(unknown_name("command", name, names));
  }
  fmt::print("{}", name.empty() ? main_help(commands)
                                : help_of(*std::ranges::find(commands, name, &Command::name)));
  return kExitFine;
}

}  // namespace

std::string main_help(const std::vector<Command>& commands) {
  std::vector<HelpRow> rows;
  for (const Command& command : commands) {
    if (!command.summary.empty()) rows.push_back({command.heading, command.name, command.summary});
  }
  return kMainOpening + under_headings(rows);
}

std::string help_of(const Command& command) {
  std::vector<HelpRow> rows;
  for (const Flag& flag : command.flags) {
    const char* const usual = flag.is_argument() ? "Arguments" : "Options";
    rows.push_back({flag.heading.empty() ? usual : flag.heading, flag.usage, flag.help});
  }
  const std::string notes = command.notes.empty() ? "" : "\n" + command.notes + "\n";
  return fmt::format("{}.\n\n{}\n\n{}\n{}{}", command.summary, command.examples,
                     usage_line(command), under_headings(rows), notes);
}

Command help_command(const std::vector<Command>& commands) {
  static std::string name;
  return {.name = "help",
          .summary = "Show a command's examples and options",
          .flags = {{"COMMAND",
                     &name,
                     "Without it, the commands are listed",
                     {.choices = shown_names(commands)}}},
          .run = [&commands] { return print_help(commands, name); },
          .examples = R"(Examples:
  peakmark help profile
  peakmark profile --help    the same)"};
}

Words shown_names(const std::vector<Command>& commands) {
  Words names;
  for (const Command& command : commands) {
    if (!command.summary.empty()) names.push_back(command.name);
  }
  return names;
}

}  // namespace peakmark
