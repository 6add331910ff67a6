#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/baseline.hpp"
#include "cli/run_plan.hpp"
#include "suite/request.hpp"

// A command is a struct of options and a function, declared here and defined in a file of its own.
// subcommands.cpp gives it its flags. Each returns the exit code, or throws InputError.

namespace peakmark {

inline constexpr int kExitFine = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitProfileFault = 125;
inline constexpr int kExitSignalBase = 128;

struct CompareOptions {
  std::string base;
  std::string candidate;
  std::vector<std::string> tolerances;
  bool as_json = false;
  std::string markdown;
  std::string junit;
};
int compare_command(const CompareOptions& options);

struct ExportOptions {
  std::vector<std::string> files;
  std::string format;
  std::string output;
  std::string case_words;
  std::optional<int> pid;
  std::optional<std::string> memory;
  std::optional<std::string> measure;
  std::string suite;  ///< This and `machine` choose among the nights of a history.
  std::string machine;
};
int export_command(const ExportOptions& options);

struct ImportOptions {
  std::string trace;
  std::string output;
  std::string name;
};
int import_command(const ImportOptions& options);

struct MergeOptions {
  std::vector<std::string> files;
  std::string output = "peakmark-merged.json";
};
int merge_command(const MergeOptions& options);

struct PlanOptions {
  Request request;
  bool as_json = false;
};
int plan_command(const PlanOptions& options);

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
  bool skips_source = false;
};
int report_command(const ReportOptions& options);

struct RunOptions {
  Request request;
  Placement placement;
  std::string output;
  BaselineFlags baseline;
};
int run_command(const RunOptions& options);
int profile_command(const RunOptions& options);
int list_command(const RunOptions& options);

struct SlurmTaskOptions {
  std::string task_list;
  std::size_t task = 0;
};
int slurm_task_command(const SlurmTaskOptions& options);

struct ShowOptions {
  std::string file;
  bool as_json = false;
  std::optional<std::size_t> top;
  std::optional<std::string> phase;
};
int show_command(const ShowOptions& options);

}  // namespace peakmark
