#include "suite/gbench.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <tuple>
#include <utility>

#include "base/errors.hpp"

namespace peakmark {
namespace {

using Lines = std::vector<std::string>;

/// Google Benchmark takes POSIX extended expressions, where escaping anything else is an error.
std::string escaped(std::string_view text) {
  std::string expression;
  for (const char c : text) {
    if (std::string_view(R"(.[\()*+?{|^$)").find(c) != std::string_view::npos) expression += '\\';
    expression += c;
  }
  return expression;
}

std::string exact_filter(std::string_view name) { return "^" + escaped(name) + "$"; }

/// A program's own main may print anything around the names, and something else each time. The
/// names are one block, so the lines at its ends are put to the test.
class Lister {
 public:
  explicit Lister(Query binary) : binary_(std::move(binary)) {}

  /// The whole lines that the program prints.
  [[nodiscard]] Lines lines_for(const std::string& filter, bool takes_any_exit_code = true) const {
    Query query = binary_;
    // A reporter of the program's own needs a file.
    query.command.insert(query.command.end(),
                         {"--benchmark_list_tests=true", "--benchmark_filter=" + filter,
                          "--benchmark_out=/dev/null"});
    query.takes_any_exit_code = takes_any_exit_code;
    std::istringstream answer(ask(query));
    Lines lines;
    for (std::string line; std::getline(answer, line) && !answer.eof();) lines.push_back(line);
    return lines;
  }

  [[nodiscard]] Lines names_for(const std::string& filter) const {
    Lines names = lines_for(filter);
    const Lines own = lines_for(kNoName);
    const auto is_own = [&](const std::string& line) { return std::ranges::count(own, line) != 0; };
    join_broken_names(names);
    auto first = names.begin();
    bool starts_line = true;
    for (; first != names.end(); ++first) {
      if (is_own(*first)) continue;
      starts_line = is_name(*first, true);
      if (!starts_line) *first = name_at_end_of(*first, own.size());
      if (!first->empty()) break;
    }
    names.erase(names.begin(), first);
    while (names.size() > 1 && (is_own(names.back()) || !is_name(names.back(), starts_line)))
      names.pop_back();
    return names;
  }

 private:
  static constexpr const char* kNoName = "^$";

  /// It is printed when it is asked for, and not when nothing is. The second question comes last,
  /// in case the line has the time in it.
  [[nodiscard]] bool is_name(const std::string& text, bool starts_line) const {
    const auto prints_it = [&](const std::string& filter) {
      return fmt::format("\n{}\n", fmt::join(lines_for(filter), "\n"))
                 .find((starts_line ? "\n" : "") + text + "\n") != std::string::npos;
    };
    return prints_it(exact_filter(text)) && !prints_it(kNoName);
  }

  /// A name with a line break is listed in pieces, which are joined until they are one.
  void join_broken_names(Lines& lines) const {
    const Lines pieces = lines_for("\n");
    const auto is_piece = [&](const std::string& line) {
      return std::ranges::count(pieces, line) != 0;
    };
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      std::string joined = *line;
      for (auto next = line + 1; is_piece(*line) && next != lines.end() && is_piece(*next);
           ++next) {
        if (!is_name(joined += "\n" + *next, true)) continue;
        *line = joined;
        lines.erase(line + 1, next + 1);
        break;
      }
    }
  }

  /// What the program prints first may lack a line break. Empty if the line has no name.
  [[nodiscard]] std::string name_at_end_of(const std::string& line, std::size_t own_lines) const {
    const auto adds_line_with = [&](const std::string& ending, const std::string& filter) {
      const Lines lines = lines_for(filter);
      return lines.size() > own_lines && std::ranges::any_of(lines, [&](const std::string& one) {
               return one.ends_with(ending);
             });
    };
    // Bisects for the longest ending of the line that also ends a name.
    std::size_t low = 1;
    for (std::size_t high = line.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (const std::string end = line.substr(middle); adds_line_with(end, escaped(end) + "$")) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    const std::string name = line.substr(std::min(low, line.size()));
    return !name.empty() && adds_line_with(name, exact_filter(name)) ? name : "";
  }

  Query binary_;
};

}  // namespace

std::vector<std::string> list_gbench_cases(const Query& binary, const std::string& filter) {
  Query query = binary;
  reset_gbench_variables(query.environment);
  const Lister lister(query);
  Lines names = lister.names_for(filter.empty() ? "." : filter);
  if (!names.empty()) return names;
  // If it fails with every name too, its own complaint says most.
  std::ignore = lister.lines_for(".", false);
  if (!filter.empty()) {
    throw InputError(fmt::format(
        "No benchmark in {0} matches '{1}', a POSIX extended regular expression. See their names "
        "with: peakmark list --gbench {0}",
        binary.command[0], filter));
  }
  throw InputError(fmt::format(
      "{0} lists no benchmarks. If it is not a Google Benchmark program, use: peakmark run -- {0}",
      binary.command[0]));
}

std::vector<std::string> gbench_flags(std::string_view name) {
  // A time of 0 ends after the first iteration in every version; only 1.8 and later know "1x".
  return {"--benchmark_filter=" + exact_filter(name), "--benchmark_min_time=0",
          "--benchmark_repetitions=1"};
}

void reset_gbench_variables(std::map<std::string, std::string>& environment) {
  constexpr std::pair<const char*, const char*> kDefaults[] = {
      {"BENCHMARK_DRY_RUN", "false"},
      {"BENCHMARK_LIST_TESTS", "false"},
      {"BENCHMARK_MIN_WARMUP_TIME", "0"},
      {"BENCHMARK_PERF_COUNTERS", ""},
      {"BENCHMARK_FORMAT", "console"},
      {"BENCHMARK_CONTEXT", ""},
      {"BENCHMARK_ENABLE_RANDOM_INTERLEAVING", "false"}};
  for (const auto& [name, value] : kDefaults) {
    if (std::getenv(name) != nullptr || environment.contains(name)) environment[name] = value;
  }
}

}  // namespace peakmark
