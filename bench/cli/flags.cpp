#include "cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/errors.hpp"
#include "suite/values.hpp"

namespace peakmark {

Destination::Destination(bool* is_given) : take([=](const std::string&) { *is_given = true; }) {}

Destination::Destination(std::string* text)
    : take([=](const std::string& typed) { *text = typed; }) {}

Destination::Destination(std::optional<std::string>* text)
    : take([=](const std::string& typed) {
        if (!typed.empty()) *text = typed;
      }) {}

Destination::Destination(Words* texts)
    : take([=](const std::string& typed) { texts->push_back(typed); }), is_repeatable(true) {}

Flags operator+(Flags first, const Flags& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Destination whole_number(std::optional<int>* number, int least) {
  const auto take = [=](const std::string& typed) {
    const char* const end = typed.data() + typed.size();
    const auto [stop, error] = std::from_chars(typed.data(), end, number->emplace());
    if (error == std::errc() && stop == end && *number >= least) return;
    throw InputError(fmt::format("Give a whole number, {} or more.", least));
  };
  return {take, false};
}

Destination comma_list(Words* items) {
  const auto take = [=](const std::string& typed) {
    for (const std::string& item : split_at_commas(typed)) {
      if (!item.empty()) items->push_back(item);
    }
  };
  return {take, true};
}

Flag choice_flag(std::string usage, Destination destination, Words choices,
                 const char* first_note) {
  std::string help = choices.at(0) + first_note;
  for (std::size_t i = 1; i < choices.size(); ++i) {
    help += (i + 1 < choices.size() ? ", " : " or ") + choices[i];
  }
  return {std::move(usage), std::move(destination), help, {.choices = std::move(choices)}};
}

Flag json_flag(bool& as_json) {
  return {"--json", &as_json, "Print JSON for scripts, and nothing else"};
}

Flag case_flag(std::string& words) {
  return {"--case WORDS", &words, "Only the cases of this name, NAME=VALUE or allocator"};
}

Flag tolerance_flag(Words& tolerances) {
  return {"--tolerance RULE", &tolerances,
          "What counts as a change, as in heap=5%,1MiB or rss=off"};
}

Flag name_flag(std::string& name) {
  return {"--name NAME", &name, "A name for the results, in place of the program's"};
}

Flag allocator_flag(Request& request, const char* value_name) {
  return choice_flag(fmt::format("--allocator {}", value_name), &request.allocators,
                     words_of(kAllocatorNames));
}

Flags track_flags(std::string& suite, std::string& machine) {
  return {{"--suite NAME", &suite, "Only the nights of this suite"},
          {"--machine NAME", &machine, "Only the nights of this machine"}};
}

Flags comparison_output_flags(ComparisonOutputs& outputs, const char* needs) {
  return {
      {"--markdown FILE",
       &outputs.markdown,
       "Also write the comparison for a pull request",
       {.needs = needs}},
      {"--junit FILE", &outputs.junit, "Also write the comparison as JUnit XML", {.needs = needs}}};
}

Flags target_flags(Request& request) {
  const Flags flags = {
      {"TARGET", &request.target, "A scenario or a suite, by name or path"},
      {"--gbench BINARY", &request.gbench, "Measure each benchmark of a Google Benchmark program"},
      {"--filter REGEX", &request.filter, "Only the --gbench benchmarks that match"},
      {"-p,--param NAME=V1,V2", &request.params, R"(Sweep a parameter; \, is a plain comma)"},
      allocator_flag(request),
  };
  return under(kWhatToMeasure, flags);
}

Flags setting_flags(Request& request, const Words& decided) {
  Flags flags;
  for (const Setting& setting : all_settings()) {
    if (std::ranges::count(decided, setting.flag) != 0) continue;
    const auto take = [&](const std::string& typed) {
      if (!typed.empty()) request.settings[setting.flag] = typed;
    };
    const char* const gap = setting.is_switch() ? "" : " ";
    flags.push_back({fmt::format("{}{}{}", setting.flag, gap, setting.value_name),
                     {take, false},
                     setting.help});
    if (flags.back().usage.starts_with("--limit-")) flags.back().heading = "Memory limits";
  }
  flags.push_back({"--wrapper NAME", &request.wrappers,
                   "Blame the callers of this function, file or library; * is any text"});
  return under(kHowToMeasure, flags);
}

Flags measuring_flags(Request& request, const Words& decided) {
  const Flag setup = {"--setup LINE", &request.setup,
                      "A shell line to run, unmeasured, before each run of the command"};
  return target_flags(request) + under(kWhatToMeasure, Flags{name_flag(request.name)}) +
         under(kHowToMeasure, Flags{setup}) + setting_flags(request, decided);
}

Flags placement_flags(Placement& placement) {
  SlurmOptions& slurm = placement.slurm;
  const Flag::Rules on_slurm{.needs = "--slurm"};
  const Flags flags = {
      // An empty one, as from an unset variable, must not run every case.
      {"--shard K/N",
       {[&](const std::string& typed) { placement.shard = typed; }, false},
       "Run only part K of N of the cases; see `merge`"},
      {"--slurm", &placement.uses_slurm, "Run the cases as a Slurm job array, and wait for it"},
      {"--slurm-partition NAME", &slurm.partition, "Submit to this partition", on_slurm},
      {"--slurm-memory SIZE", &slurm.memory, "Ask for this much for each task", on_slurm},
      {"--slurm-exclusive", &slurm.is_exclusive, "Give each task a node to itself", on_slurm},
      {"--slurm-option OPTION", &slurm.sbatch_options, "For sbatch, as in --slurm-option=--time=30",
       on_slurm},
      {"--slurm-tasks N", whole_number(&slurm.max_tasks, 1),
       "Deal the cases to at most N tasks [100]", on_slurm},
      {"--slurm-at-once N", whole_number(&slurm.at_once, 1), "Run at most N tasks at a time",
       on_slurm},
  };
  return under(kOnSeveralMachines, flags);
}

}  // namespace peakmark
