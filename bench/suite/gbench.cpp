#include "suite/gbench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/errors.hpp"

namespace peakmark {
namespace {

/// Google Benchmark takes POSIX extended expressions, where escaping anything else is an error.
std::string exact_filter(std::string_view name) {
  std::string filter = "^";
  for (const char c : name) {
    if (std::string_view(R"(.[\()*+?{|^$)").find(c) != std::string_view::npos) filter += '\\';
    filter += c;
  }
  return filter + "$";
}

std::vector<std::string> listed_lines(Query query, const std::string& filter) {
  query.command.emplace_back("--benchmark_list_tests=true");
  query.command.push_back("--benchmark_filter=" + filter);
  std::istringstream answer(ask(query));
  std::vector<std::string> lines;
  for (std::string line; std::getline(answer, line);) lines.push_back(line);
  return lines;
}

}  // namespace

std::vector<std::string> list_gbench_cases(const Query& binary, const std::string& filter) {
  // What a program prints when no name matches, such as a banner, is no name.
  const std::vector<std::string> noise = listed_lines(binary, "^$");
  const auto list = [&](const std::string& expression) {
    std::vector<std::string> lines = listed_lines(binary, expression);
    for (const std::string& line : noise) {
      if (const auto found = std::ranges::find(lines, line); found != lines.end()) {
        lines.erase(found);
      }
    }
    return lines;
  };

  // A name with a line break is listed in pieces, which are joined until they match.
  const std::vector<std::string> broken = list("\n");
  const std::set<std::string> pieces(broken.begin(), broken.end());
  std::vector<std::string> names;
  std::string name;
  for (const std::string& line : list(filter.empty() ? "." : filter)) {
    name += line;
    if (pieces.contains(line) && list(exact_filter(name)).empty()) {
      name += '\n';
    } else {
      names.push_back(name);
      name.clear();
    }
  }
  if (!names.empty()) return names;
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

}  // namespace peakmark
