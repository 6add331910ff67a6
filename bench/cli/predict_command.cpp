#include <fmt/format.h>

#include <fstream>
#include <peakmark/size.hpp>

#include "base/interrupts.hpp"
#include "cli/flags.hpp"
#include "cli/results_output.hpp"
#include "model/files.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "predict/predict.hpp"
#include "predict/prediction_file.hpp"
#include "predict/runs/bounded_runs.hpp"
#include "predict/runs/prediction_runs.hpp"
#include "present/terminal/predict_summary.hpp"
#include "present/terminal/progress.hpp"
#include "present/wording/trial_wording.hpp"
#include "runner/run_case.hpp"
#include "runner/run_facts.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {

using namespace forecast;

namespace {

struct PredictOptions {
  Request request;  ///< Its target may also be a results file.
  std::vector<std::string> at;
  std::optional<std::string> rows_of;
  std::optional<std::string> budget;
  std::string budget_for = "host";
  std::string time_allowance = "2m";
  std::optional<std::string> memory_allowance;
  bool skips_extra_runs = false;
  bool as_json = false;
  std::string output;
};

namespace fs = std::filesystem;

constexpr int kExitUnknown = 3;

std::int64_t parse_amount(const char* flag, const std::string& text) {
  const std::uint64_t bytes = at_place(flag, [&] { return parse_size(text); });
  if (bytes == 0) reject(flag, "Give a size above 0, as in 16GiB.");
  return static_cast<std::int64_t>(bytes);
}

Words budget_memories() {
  Words memories;
  for (const auto& [memory, metric] : kPredictedPeaks) memories.emplace_back(memory);
  return memories;
}

std::optional<Budget> parse_budget(const PredictOptions& options) {
  const Words memories = budget_memories();
  if (std::ranges::count(memories, options.budget_for) == 0) {
    reject("--budget-for", unknown_name("memory", options.budget_for, memories));
  }
  if (!options.budget) return std::nullopt;
  // Only a word turns it off: a script that works out a budget of 0 must not get "fits".
  const bool is_word = options.budget->find_first_of("0123456789") == std::string::npos;
  if (is_word && try_parse_size(*options.budget) == 0) return std::nullopt;
  return Budget{parse_amount("--budget", *options.budget), options.budget_for};
}

Allowance parse_allowance(const PredictOptions& options) {
  const char* const flag = "--time-allowance";
  const double seconds = at_place(flag, [&] { return parse_seconds(options.time_allowance); });
  if (seconds == 0) reject(flag, "Give a time above 0, as in 90 or 10m.");
  if (!options.memory_allowance) return {seconds};
  return {seconds, parse_amount("--memory-allowance", *options.memory_allowance)};
}

/// The target of `rows` is the whole input, unless --at has another.
Targets targets_of(const PredictOptions& options, const std::optional<InputRows>& input) {
  Words at = options.at;
  const std::string rows = fmt::format("{}=", kRows);
  const auto is_rows = [&](const std::string& text) { return text.starts_with(rows); };
  if (input && std::ranges::none_of(at, is_rows)) {
    at.push_back(fmt::format("{}{}", rows, input->count()));
    Terminal(stderr).line(describe_rows(*input));
  }
  if (at.empty()) {
    throw InputError(
        "--at is required: give the size to predict, as in --at n=1e6, or the job's input file "
        "with --rows-of.");
  }
  return parse_targets(at);
}

/// No suite or program starts with a brace. A pipe is not looked into, since that would eat it.
bool is_results_file(const std::string& target) {
  if (target.ends_with(".json")) return true;
  std::error_code ignored;
  char first = 0;
  return fs::is_regular_file(target, ignored) && std::ifstream(target) >> first && first == '{';
}

Results read_runs(const Request& request) {
  const bool measures = request.names_program() || !request.params.empty() ||
                        !request.setup.empty() || !request.allocators.empty() ||
                        !request.settings.empty() || !request.wrappers.empty();
  if (measures) {
    throw InputError(fmt::format(
        "{} is a results file, so nothing runs. Leave out -p, the command and the flags that "
        "measure; --case chooses among its runs.",
        request.target));
  }
  Results results = read_results(request.target);
  if (request.case_words.empty()) return results;
  std::erase_if(results.cases, [&](const CaseResult& result) {
    return !matches_words(result, request.case_words);
  });
  if (results.cases.empty()) {
    reject("--case",
           fmt::format("No case of {} matches '{}'.", request.target, request.case_words));
  }
  return results;
}

/// The runs as they are saved, and what they predict.
struct Forecast {
  Results runs;
  std::vector<Prediction> predictions;
};

Forecast forecast_from(const Results& results, const Targets& targets,
                       const std::optional<Budget>& budget) {
  for (const CaseResult& result : results.cases) {
    if (has_bad_parameters(result)) throw InputError(describe_failed_run(result, " "));
  }
  Forecast made{bounded_runs(results, targets)};
  made.predictions = predict(made.runs.cases, targets, budget);
  return made;
}

/// Puts each run on disk as soon as it is made, so that nothing after can lose it. Returns the last
/// that was left out.
std::optional<CaseResult> run_cases(const std::vector<Case>& cases, Purpose purpose,
                                    PredictionRuns& runs, Results& results, ResultsOutput& output) {
  Progress progress(Terminal(stderr), cases.size());
  std::optional<CaseResult> left_out;
  for (const Case& spec : cases) {
    const std::string label = spec.label();
    CaseResult result = runs.run(spec, purpose, [&](double done) { progress.update(label, done); });
    if (!result.samples.empty()) progress.finish_case(result);
    if (runs.is_left_out(result, purpose)) {
      progress.tell(describe_left_out(result));
      left_out = std::move(result);
    } else {
      results.cases.push_back(std::move(result));
      output.keep(results, results.cases.back());
    }
  }
  return left_out;
}

/// Goes on to the runs that would settle unknown verdicts, until each has met an obstacle.
Forecast settle(const Targets& targets, const std::optional<Budget>& budget, PredictionRuns& runs,
                Results& results, ResultsOutput& output) {
  Forecast made = forecast_from(results, targets, budget);
  for (std::size_t i = 0; i < made.predictions.size(); ++i) {
    while (const auto next = runs.settling_run(made.runs, made.predictions[i])) {
      Terminal(stderr).line(describe_settling(*next));
      if (next->obstacle != SettlingRun::Obstacle::none) break;
      if (run_cases({next->spec}, Purpose::settling, runs, results, output)) break;
      made = forecast_from(results, targets, budget);
    }
  }
  return made;
}

Forecast measure(const PredictOptions& options, const std::optional<InputRows>& input,
                 const Targets& targets, const std::optional<Budget>& budget,
                 std::optional<ResultsOutput>& output) {
  const Request& request = options.request;
  if (request.target.empty() && !request.names_program()) {
    throw InputError(
        "Name what to predict: a scenario, a suite, a results file, or a command after --.");
  }
  const Allowance allowance = parse_allowance(options);
  // First, so that an interrupt leaves no scratch files.
  const InterruptWatch watch;
  PredictionRuns runs(request, targets, allowance, input);
  InputFiles inputs = inputs_of(runs.plan());
  if (input) inputs.insert(input->file());
  output.emplace(options.output, default_output(runs.plan().name + "-prediction"), inputs);
  Results results = start_results();
  survive_closed_pipes();
  const Terminal log(stderr);
  if (runs.picks_sizes()) {
    log.line(describe_allowance(runs.allowed_bytes(Purpose::ladder), allowance.seconds));
    if (std::optional<CaseResult> failure; !runs.pick_sizes(failure)) {
      throw InputError(explain_no_sizes(failure));
    }
  }
  Forecast made;
  try {
    const auto left_out = run_cases(runs.plan().cases, Purpose::ladder, runs, results, *output);
    if (!runs.has_enough_sizes(results)) throw InputError(explain_no_sizes(left_out));
    if (options.skips_extra_runs) {
      made = forecast_from(results, targets, budget);
    } else {
      const std::vector<Case> extra = runs.cases_between(results);
      if (!extra.empty()) log.line(describe_extra_runs(extra.size()));
      run_cases(extra, Purpose::between, runs, results, *output);
      made = settle(targets, budget, runs, results, *output);
    }
  } catch (const std::exception&) {
    results.is_interrupted = true;
    if (!results.cases.empty()) output->save(results);
    throw;
  }
  output->save(made.runs);
  return made;
}

int predict_peaks(const PredictOptions& options) {
  std::optional<InputRows> input;
  if (options.rows_of) input.emplace(*options.rows_of);
  const Targets targets = targets_of(options, input);
  const std::optional<Budget> budget = parse_budget(options);
  std::optional<ResultsOutput> output;
  const bool has_runs = is_results_file(options.request.target);
  if (has_runs && !options.output.empty()) {
    output.emplace(options.output, "", InputFiles{options.request.target});
  }
  const Forecast made = has_runs ? forecast_from(read_runs(options.request), targets, budget)
                                 : measure(options, input, targets, budget, output);
  const Results& runs = made.runs;
  const std::vector<Prediction>& predictions = made.predictions;
  for (const CaseResult& result : runs.cases) {
    if (result.outcome.status == Status::ok) continue;
    Terminal(stderr).lines("", describe_failed_run(result, "\n  "), Style::fault);
  }

  std::error_code ignored;
  // A pipe has had the runs already.
  if (output && (has_runs || fs::is_regular_file(output->path(), ignored))) {
    write_atomically(output->path(),
                     [&](const TextSink& sink) { write_prediction_file(sink, runs, predictions); });
  }
  const Terminal out(options.as_json ? stderr : stdout);
  if (options.as_json) {
    JsonWriter json(write_to_stdout);
    write_forecast(json, predictions);
  } else {
    if (!has_runs && !Terminal(stderr).is_interactive()) Terminal(stderr).line();
    print_predictions(out, predictions);
  }
  if (output) output->print_saved(out);
  constexpr std::array kExitCodes = {kExitFine, kExitFailed, kExitUnknown};
  return kExitCodes.at(static_cast<std::size_t>(overall_fit(predictions)));
}

}  // namespace

Command predict_command() {
  static PredictOptions options;
  Flag budget_for = choice_flag("--budget-for MEMORY", &options.budget_for, budget_memories());
  budget_for.rules.needs = "--budget";
  const Flags flags = {
      {"--at NAME=V", &options.at, "The size to predict; give it for each parameter"},
      {"--rows-of FILE", &options.rows_of,
       "Run the command on this file's first rows, and predict for all of them"},
      {"--budget SIZE", &options.budget, "Decide whether the job fits in this"},
      budget_for,
      {"--time-allowance TIME", &options.time_allowance,
       "The time to spend on sizes that peakmark picks [2m]"},
      {"--memory-allowance SIZE", &options.memory_allowance,
       "The memory that a picked size may take [1GiB, and more to settle a verdict]"},
      {"--no-extra-runs", &options.skips_extra_runs,
       "Do not look for steps between the sizes, or go on to larger ones"},
      json_flag(options.as_json),
      {"-o,--output FILE", &options.output,
       "Save the runs and the prediction here [peakmark-NAME-prediction.json]"},
      case_flag(options.request.case_words),
  };
  Flags measuring = measuring_flags(options.request, {"--stacks"});
  for (Flag& flag : measuring) {
    if (flag.usage.starts_with("--repeats")) flag.help = "Repeats of each size [1]";
    if (flag.usage == "--single-pass") flag.help = "Has no effect: each repeat is one pass";
  }
  return {
      .name = "predict",
      .summary = "Predict the peak of a large job from small runs",
      .flags = under("The prediction", flags) + measuring,
      .measured = &options.request.command,
      .run = [] { return predict_peaks(options); },
      .examples = R"(Examples:
  peakmark predict --rows-of data.csv --budget 16GiB -- python etl.py data.csv
  peakmark predict -p n=1000,2000,4000,8000,16000 --at n=1e6 --budget 16GiB -- ./job {n}
  peakmark predict npy -p writer=stream,buffer --at size=70GB --budget 80GB
  peakmark predict peakmark-npy-prediction.json --at size=200GB)",
      .notes = R"(What to predict is a TARGET, --gbench BINARY, -- COMMAND..., or a results file.
Without -p for a parameter of --at, peakmark picks the sizes, within the allowances.

Exit code: 0 if it fits, 1 if it exceeds the budget, 2 for bad input, 3 if the runs cannot tell.)"};
}

}  // namespace peakmark
