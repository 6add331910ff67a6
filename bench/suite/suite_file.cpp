// The only file that sees toml++, which is slow to compile.

#include "suite/suite_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "model/files.hpp"
#include "model/utf8.hpp"
#include "suite/assertion.hpp"
#include "suite/complaints.hpp"
#include "suite/placeholders.hpp"
#include "suite/settings.hpp"
#include "suite/toml_text.hpp"
#include "suite/values.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kMaxSuiteBytes = 4 << 20;

std::vector<std::string> with_setting_keys(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"allocators", "wrappers", "tolerance", "assert"});
  for (const Setting& setting : all_settings()) keys.push_back(setting.suite_key());
  return keys;
}

class SuiteReader {
 public:
  SuiteReader(std::string_view text, std::string file_name, std::filesystem::path folder)
      : text_(text), file_name_(std::move(file_name)), folder_(std::move(folder)) {
    for (std::size_t start = 0; start <= text.size(); start += lines_.back().size() + 1) {
      lines_.push_back(text.substr(start, text.find('\n', start) - start));
    }
  }

  [[nodiscard]] Suite read() const {
    const toml::table root = parse();
    check_keys(root, with_setting_keys({"description", "benchmark"}));
    Suite suite;
    if (const toml::node* node = root.get("description")) suite.description = text_of(*node);
    Benchmark shared{.directory = folder_};
    read_shared_keys(root, shared);
    if (const toml::node* benchmarks = root.get("benchmark")) {
      for (const toml::node* node : one_or_many(*benchmarks)) {
        suite.benchmarks.push_back(read_benchmark(table_of(*node), shared));
      }
    }
    if (suite.benchmarks.empty()) {
      reject(file_name_, "The suite is empty. Add a [[benchmark]] table.");
    }
    return suite;
  }

 private:
  [[nodiscard]] toml::table parse() const {
    if (const auto line = line_nested_too_deep(text_)) {
      reject(fmt::format("{}:{}", file_name_, *line),
             fmt::format("This nests more than {} levels deep.", kMaxTomlDepth));
    }
    try {
      return toml::parse(text_);
    } catch (const toml::parse_error& error) {
      reject(place_of(error), fmt::format("This is not valid TOML: {}. {}", error.description(),
                                          advice_on(line_of(error))));
    }
  }

  /// toml++ decodes ahead of itself, so it blames bytes that are not UTF-8 on an earlier line.
  [[nodiscard]] std::string_view line_of(const toml::parse_error& error) const {
    const auto found = std::ranges::find_if_not(lines_, is_utf8);
    if (found != lines_.end()) return *found;
    return lines_[std::clamp<std::size_t>(error.source().begin.line, 1, lines_.size()) - 1];
  }

  template <typename Located>
  [[nodiscard]] std::string place_of(const Located& item) const {
    const toml::source_position start = item.source().begin;
    return fmt::format("{}:{}:{}", file_name_, start.line, start.column);
  }

  void check_keys(const toml::table& table, const std::vector<std::string>& known) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(known, key.str()) != 0) continue;
      reject(place_of(key), unknown_name("key", key.str(), known));
    }
  }

  static std::vector<const toml::node*> one_or_many(const toml::node& node) {
    if (!node.is_array()) return {&node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *node.as_array()) items.push_back(&item);
    return items;
  }

  [[nodiscard]] const toml::table& table_of(const toml::node& node) const {
    if (!node.is_table()) reject(place_of(node), "This should be a table.");
    return *node.as_table();
  }

  [[nodiscard]] bool flag_of(const toml::node& node) const {
    if (!node.is_boolean()) reject(place_of(node), "This should be true or false, unquoted.");
    return node.as_boolean()->get();
  }

  /// From the file's text, since 1e9 and 3.10 must reach a command as they were typed.
  [[nodiscard]] std::string typed_real(const toml::node& node) const {
    const toml::source_position start = node.source().begin;
    auto& [position, line] = cursor_;
    if (position.line != start.line || position.column > start.column) {
      cursor_ = {{start.line, 1}, lines_.at(start.line - 1)};
    }
    for (; position.column < start.column && !line.empty(); ++position.column) take_character(line);
    std::string typed(line.substr(0, line.find_first_of(" \t\r,]}#")));
    std::erase(typed, '_');
    return typed;
  }

  [[nodiscard]] std::string text_of(const toml::node& node) const {
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_boolean()) return flag_of(node) ? "true" : "false";
    if (node.is_floating_point()) return typed_real(node);
    if (!node.is_string()) reject(place_of(node), "This should be one quoted text or number.");
    const std::string& text = node.as_string()->get();
    if (text.find('\0') != std::string::npos) reject(place_of(node), "Remove the NUL character.");
    return text;
  }

  [[nodiscard]] std::vector<std::string> texts_of(const toml::node& node) const {
    std::vector<std::string> texts;
    for (const toml::node* item : one_or_many(node)) texts.push_back(text_of(*item));
    return texts;
  }

  template <typename Parse>
  [[nodiscard]] auto parsed(const toml::node& node, const Parse& parse_text) const {
    const std::string text = text_of(node);
    return at_place(place_of(node), [&] { return parse_text(text); });
  }

  /// Those that a suite may give to all its benchmarks.
  void read_shared_keys(const toml::table& table, Benchmark& benchmark) const {
    if (const toml::node* node = table.get("allocators")) {
      const std::vector<std::string> names = texts_of(*node);
      benchmark.allocators = at_place(place_of(*node), [&] { return parse_allocators(names); });
    }
    if (const toml::node* node = table.get("wrappers")) benchmark.wrappers = texts_of(*node);
    for (const Setting& setting : all_settings()) {
      const toml::node* const node = table.get(setting.suite_key());
      if (node == nullptr) continue;
      benchmark.settings[setting.flag] =
          setting.is_switch() ? flag_of(*node) : parsed(*node, setting.parse);
    }
    Expectations& expected = benchmark.expectations;
    if (const toml::node* list = table.get("tolerance")) {
      for (const toml::node* node : one_or_many(*list)) {
        if (node->is_table()) {
          reject(place_of(*node), R"(Write a list, as in tolerance = ["heap=5%", "rss=off"].)");
        }
        expected.tolerances.push_back(parsed(*node, parse_tolerance).text);
      }
    }
    if (const toml::node* list = table.get("assert")) {
      for (const toml::node* node : one_or_many(*list)) {
        expected.assertions.push_back(parsed(*node, parse_assertion).text);
      }
    }
  }

  [[nodiscard]] std::vector<Axis> read_axes(const toml::table& table) const {
    // toml++ sorts a table by its keys, but the user's order is the order of the sweep.
    std::map<toml::source_position, Axis> in_order;
    for (const auto& [key, node] : table) {
      in_order[key.source().begin] = {std::string(key.str()), texts_of(node), place_of(key)};
    }
    std::vector<Axis> axes;
    axes.reserve(in_order.size());
    for (auto& [position, axis] : in_order) axes.push_back(std::move(axis));
    return axes;
  }

  void read_target(const toml::table& table, Benchmark& benchmark) const {
    const toml::node* target = nullptr;
    for (const auto& [key, kind] :
         {std::pair("scenario", CaseKind::scenario), std::pair("gbench", CaseKind::gbench),
          std::pair("command", CaseKind::command)}) {
      if (!table.contains(key)) continue;
      if (target != nullptr) {
        reject(place_of(table), "Give only one of scenario, gbench and command.");
      }
      target = table.get(key);
      benchmark.kind = kind;
    }
    if (target == nullptr) reject(place_of(table), "Give one of scenario, gbench and command.");

    benchmark.place = place_of(*target);
    const bool is_line = benchmark.kind == CaseKind::command && target->is_string();
    benchmark.command = is_line ? parsed(*target, split_words) : texts_of(*target);
    if (benchmark.command.empty()) reject(benchmark.place, "Name the program to run.");
    if (benchmark.kind == CaseKind::scenario && benchmark.command.size() > 1) {
      reject(benchmark.place, "Give each scenario a [[benchmark]] of its own.");
    }
  }

  [[nodiscard]] Benchmark read_benchmark(const toml::table& table, Benchmark benchmark) const {
    check_keys(table, with_setting_keys({"name", "scenario", "gbench", "command", "filter", "setup",
                                         "params", "env", "directory"}));
    read_shared_keys(table, benchmark);
    read_target(table, benchmark);
    if (const toml::node* node = table.get("name")) benchmark.name = text_of(*node);
    if (const toml::node* node = table.get("filter")) benchmark.filter = text_of(*node);
    if (const toml::node* node = table.get("directory")) benchmark.directory /= text_of(*node);
    if (const toml::node* node = table.get("params")) benchmark.axes = read_axes(table_of(*node));
    if (const toml::node* node = table.get("setup")) {
      if (node->is_array()) benchmark.setup_command = texts_of(*node);
      if (!node->is_array()) benchmark.setup_line = text_of(*node);
    }
    if (const toml::node* node = table.get("env")) {
      for (const auto& [key, value] : table_of(*node)) {
        benchmark.environment[std::string(key.str())] = text_of(value);
      }
    }
    return benchmark;
  }

  std::string_view text_;
  std::vector<std::string_view> lines_;
  /// The rest of a line from the last number, so that a long list takes linear time.
  mutable std::pair<toml::source_position, std::string_view> cursor_{};
  std::string file_name_;
  std::filesystem::path folder_;
};

}  // namespace

Suite parse_suite(std::string_view text, const std::string& file_name,
                  const std::filesystem::path& folder) {
  return SuiteReader(text, file_name, folder).read();
}

Suite read_suite(const std::filesystem::path& file, const std::filesystem::path& folder) {
  return parse_suite(read_file(file, kMaxSuiteBytes), file, folder);
}

}  // namespace peakmark
