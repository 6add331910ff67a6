#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>

#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "cli/flags.hpp"
#include "cli/history_commands.hpp"
#include "cli/output_file.hpp"
#include "cli/running_profile.hpp"
#include "cli/source_flags.hpp"
#include "history/history_files.hpp"
#include "model/files.hpp"
#include "model/names.hpp"
#include "model/results_file.hpp"
#include "predict/prediction_file.hpp"
#include "present/page/articles.hpp"
#include "present/page/renderer.hpp"
#include "present/terminal/history_table.hpp"
#include "present/wording/wording.hpp"
#include "suite/complaints.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

struct ReportOptions {
  std::vector<std::string> files;
  std::string output = "peakmark-report.html";
  std::string baseline;
  std::vector<std::string> tolerances;
  std::string case_words;
  std::string suite;  ///< This, `machine` and `metrics` choose from a history.
  std::string machine;
  std::vector<std::string> metrics;
  std::string charts;  ///< A folder; empty for none.
  std::string chart_format = "png";
  SourceFlags source;
};

namespace fs = std::filesystem;

/// Reads the inputs, and keeps them for the articles to point to.
class Inputs {
 public:
  explicit Inputs(const ReportOptions& options) : options_(options) {}

  std::vector<Article> articles() {
    if (!options_.baseline.empty()) read(options_.baseline);
    const Results* const base = runs_.empty() ? nullptr : &runs_.front();
    for (const std::string& file : options_.files) {
      std::error_code ignored;
      if (!fs::is_directory(file, ignored)) {
        add_run(file, base);
      } else if (base == nullptr) {
        add_history(file);
      } else {
        reject("--baseline",
               fmt::format("{} is a folder. A baseline is compared with results files.", file));
      }
    }
    check_flags();
    return articles_;
  }

 private:
  /// Once, since it may be a pipe. Gives the predictions that it has.
  std::vector<Prediction> read(const std::string& file) {
    std::optional<Results> running = results_so_far(file);
    const std::string text = running ? "" : read_file(file, kMaxResultsBytes);
    runs_.push_back(running ? std::move(*running) : parse_results(text, file));
    spare_inputs("The report", options_.output, inputs_of(runs_.back()));
    keep_chosen_cases(runs_.back());
    return running ? std::vector<Prediction>() : parse_predictions(text, file);
  }

  void add_run(const std::string& file, const Results* base) {
    std::vector<Prediction> predictions = read(file);
    const Results& results = runs_.back();
    if (base == nullptr) {
      std::erase_if(predictions, [&](const Prediction& one) {
        return !matches_words(one.name, one.params, one.allocator, options_.case_words);
      });
      if (!predictions.empty())
        articles_.push_back(prediction_article(file, std::move(predictions)));
      articles_.push_back(run_article(file, results, options_.source.quoting()));
      return;
    }
    const Comparison& comparison =
        comparisons_.emplace_back(compare(*base, results, parse_rules(options_.tolerances)));
    articles_.push_back(comparison_article(fmt::format("{} against {}", file, options_.baseline),
                                           comparison, *base, results));
  }

  void keep_chosen_cases(Results& results) {
    if (options_.case_words.empty()) return;
    // One that spans a sweep might seem to hold for a part of it.
    for (CaseResult& result : results.cases) result.expectations.assertions.clear();
    std::erase_if(results.cases, [&](const CaseResult& result) {
      return !matches_words(result, options_.case_words);
    });
    has_chosen_case_ |= !results.cases.empty();
  }

  void add_history(const std::string& folder) {
    const HistoryOptions wanted{folder,           options_.suite,
                                options_.machine, options_.case_words,
                                options_.metrics, options_.tolerances};
    const SeriesChoice choice = series_choice_of(wanted);
    for (const Track& track : histories_.emplace_back(read_chosen_history(wanted)).tracks) {
      articles_.push_back(history_article(folder, track, choice));
    }
    has_chosen_case_ = true;
  }

  void check_flags() const {
    if (!options_.case_words.empty() && !has_chosen_case_) {
      reject("--case",
             fmt::format("No case matches '{}'. Give a case's name, NAME=VALUE or allocator.",
                         options_.case_words));
    }
    if (!histories_.empty()) return;
    if (!options_.suite.empty() || !options_.machine.empty() || !options_.metrics.empty()) {
      reject("",
             "--suite, --machine and --metric choose from a history, and no FILE is its folder.");
    }
    if (!options_.tolerances.empty() && comparisons_.empty()) {
      reject("--tolerance",
             "There is nothing to judge. Add --baseline, or give a history's folder.");
    }
  }

  const ReportOptions& options_;
  std::deque<Results> runs_;
  std::deque<Comparison> comparisons_;
  std::deque<History> histories_;
  std::vector<Article> articles_;
  bool has_chosen_case_ = false;
};

void prepare_chart_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    reject("--charts",
           fmt::format("Cannot make the folder {}: {}.", folder.string(), error.message()));
  check_writable(folder / "chart");
}

std::size_t copy_charts(const fs::path& from, const fs::path& to) {
  std::size_t count = 0;
  for (const fs::directory_entry& chart : fs::directory_iterator(from)) {
    write_atomically(to / chart.path().filename(),
                     [&](const TextSink& sink) { sink(read_file(chart, kMaxResultsBytes)); });
    ++count;
  }
  return count;
}

int draw_report(const ReportOptions& options) {
  const fs::path extension = fs::path(options.output).extension();
  if (extension == ".png" || extension == ".svg") {
    reject(
        "-o",
        fmt::format("The report is an HTML page. For pictures, add --charts DIR --chart-format {}.",
                    extension.string().substr(1)));
  }
  InputFiles files(options.files.begin(), options.files.end());
  files.insert(options.baseline);
  check_page_output(options.output, files);
  Inputs inputs(options);
  Report report{inputs.articles()};
  report.chart_format = lower_case_without_spaces(options.chart_format);
  if (report.chart_format != "png" && report.chart_format != "svg") {
    reject("--chart-format", unknown_name("format", options.chart_format, {"png", "svg"}));
  }
  if (!options.case_words.empty()) {
    report.lead =
        fmt::format("Only the cases that match '{}' are here, and no assertion is checked.",
                    options.case_words);
  }

  const InterruptWatch interrupts;
  std::optional<ScratchDirectory> drawn;
  if (!options.charts.empty()) {
    prepare_chart_folder(options.charts);
    report.chart_folder = drawn.emplace().path();
  }
  const Page page = render_page(report);

  const std::size_t chart_count = drawn ? copy_charts(drawn->path(), options.charts) : 0;
  write_atomically(options.output, [&](const TextSink& sink) { sink(page.html); });
  for (const std::string& warning : page.warnings) fmt::print(stderr, "warning: {}\n", warning);
  if (drawn) fmt::print(stderr, "Saved {} in {}.\n", counted(chart_count, "chart"), options.charts);
  fmt::print(stderr, "Saved {}. Open it in a browser.\n", options.output);
  return kExitFine;
}

}  // namespace

Command report_command() {
  static ReportOptions options;
  const Flags flags = {
      {"FILE",
       &options.files,
       "What `run`, `profile` or `predict` saved, or a history",
       {.is_required = true}},
      {"-o,--output FILE", &options.output, "The page; peakmark-report.html by default"},
      {"--baseline FILE", &options.baseline, "Compare with these results, as `compare` does"},
      tolerance_flag(options.tolerances),
      case_flag(options.case_words),
      {"--metric A,B", comma_list(&options.metrics),
       "Draw these metrics of a history, not those in the gate"},
      {"--charts DIR", &options.charts, "Also save each chart as a picture here"},
      {"--chart-format NAME",
       &options.chart_format,
       "png (the default) or svg",
       {.choices = {"png", "svg"}, .needs = "--charts"}},
  };
  return {.name = "report",
          .summary = "Draw results, a comparison, a history or a prediction as one page",
          .flags = flags + options.source.flags() + track_flags(options.suite, options.machine),
          .run = [] { return draw_report(options); },
          .examples = R"(Examples:
  peakmark report sweep.json -o report.html
  peakmark report --baseline main.json branch.json
  peakmark report history --case copy --charts pictures --chart-format svg
  PEAKMARK_PYTHON=~/venv/bin/python peakmark report laptop.json server.json)"};
}

}  // namespace peakmark
