#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

// A command is a file with its flags and a function that reads, computes and writes. The parser,
// the help and completion all come from these descriptions.

namespace peakmark {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitProfileFault = 125;
inline constexpr int kExitSignalBase = 128;

using Words = std::vector<std::string>;

/// Where a flag's value goes. It may throw InputError.
struct Destination {
  Destination(std::function<void(const std::string&)> take_value, bool may_repeat)
      : take(std::move(take_value)), is_repeatable(may_repeat) {}
  Destination(bool* is_given);
  Destination(std::string* text);
  Destination(std::optional<std::string>* text);  ///< An empty one counts as not given.
  Destination(Words* texts);

  std::function<void(const std::string&)> take;
  bool is_repeatable = false;
};

struct Flag {
  struct Rules {
    bool is_required = false;
    Words choices;  ///< For completion. The command checks them, in its own words.
    const char* needs = nullptr;
    Words excludes;
  };

  /// "--json" is a switch, "-o,--output FILE" takes a value, and "FILE" is an argument.
  /// A FILE, a DIR and a BINARY are completed as paths, and NAME=... as a scenario's parameters.
  std::string usage;
  Destination destination;
  std::string help;
  Rules rules;
  std::string heading;  ///< Its group in the help; empty for "Arguments" or "Options".

  [[nodiscard]] bool is_argument() const { return !usage.starts_with('-'); }
  [[nodiscard]] std::string names() const { return usage.substr(0, usage.find(' ')); }
  [[nodiscard]] std::string value_name() const { return usage.substr(usage.find(' ') + 1); }
  [[nodiscard]] bool takes_value() const { return usage.find(' ') != std::string::npos; }
};

using Flags = std::vector<Flag>;
Flags operator+(Flags first, const Flags& second);

struct Command {
  std::string name;
  std::string summary;  ///< Empty to hide it.
  Flags flags;
  Words* measured = nullptr;  ///< Where the command after "--" goes, if it takes one.
  std::function<int()> run;   ///< Gives the exit code, or throws InputError.
  std::string examples;       ///< They open the help.
  std::string notes;          ///< They end it.
  std::string heading;        ///< Its group in the list of commands.
};

/// Groups flags or commands in the help. One that has a heading keeps it.
template <typename Row>
[[nodiscard]] std::vector<Row> under(const char* heading, std::vector<Row> rows) {
  for (Row& row : rows) {
    if (row.heading.empty()) row.heading = heading;
  }
  return rows;
}

Command run_command();
Command profile_command();
Command recover_command();
Command list_command();
Command plan_command();
Command show_command();
Command compare_command();
Command predict_command();
Command report_command();
Command export_command();
Command import_command();
Command merge_command();
Command nightly_command();
Command history_command();
Command bisect_command();
Command doctor_command();
Command check_gpu_command();
Command completion_command();
Command slurm_task_command();
Command host_command();

}  // namespace peakmark
