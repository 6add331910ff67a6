#include "suite/gbench.hpp"

#include <fmt/core.h>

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

/// A program's own main may print anything around the names, and something else each time. So only
/// the number of its lines is relied on: it is the same when no name matches.
class Lister {
 public:
  explicit Lister(Query binary) : binary_(std::move(binary)), own_lines_(lines_for("^$")) {}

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
    const Lines lines = lines_for(filter);
    if (lines.size() <= own_lines_.size()) return {};
    // A name with a line break is listed in pieces, which are joined until they match.
    const Lines pieces = lines_for("\n");
    const auto is_piece = [&](const std::string& line) {
      return pieces.size() > own_lines_.size() && std::ranges::count(pieces, line) != 0;
    };
    Lines names;
    std::string name;
    std::size_t left = lines.size() - own_lines_.size();
    for (std::size_t i = 0; i < lines.size() && left > 0; ++i) {
      const bool is_first = names.empty() && name.empty();
      if (is_first && i < own_lines_.size() && lines[i] == own_lines_[i]) continue;
      name += lines[i];
      if (is_piece(lines[i]) && !has_match(exact_filter(name))) {
        name += '\n';
      } else {
        if (is_first) name = name_at_end_of(name);
        if (is_first && name.empty()) continue;
        names.push_back(std::exchange(name, {}));
      }
      --left;
    }
    return names;
  }

 private:
  [[nodiscard]] bool has_match(const std::string& filter) const {
    return lines_for(filter).size() > own_lines_.size();
  }

  /// What the program prints first may lack a line break. Empty if the line has no name.
  [[nodiscard]] std::string name_at_end_of(const std::string& line) const {
    if (has_match(exact_filter(line))) return line;
    // Bisects for the longest ending of the line that also ends a name.
    std::size_t low = 0;
    for (std::size_t high = line.size(); low < high;) {
      const std::size_t middle = (low + high) / 2;
      if (has_match(escaped(line.substr(middle)) + "$")) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return has_match(exact_filter(line.substr(low))) ? line.substr(low) : "";
  }

  Query binary_;
  Lines own_lines_;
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
