#include "cli/block_answer.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "model/flat_view.hpp"
#include "model/json_reader.hpp"
#include "model/masked_results.hpp"
#include "present/terminal/profile_summary.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kAnsweredHolders = 20;

void name_cells(const JsonValue& cells, StackTable& stacks) {
  for (Frame& frame : stacks.frames) {
    const std::optional<JsonValue> cell = cells.find(frame.file);
    if (!cell) continue;
    frame.file = (*cell)["name"].text();
    const std::vector<JsonValue> lines = (*cell)["lines"].items();
    if (frame.is_users() && frame.line >= 1 && std::cmp_less_equal(frame.line, lines.size()))
      frame.source = lines[frame.line - 1].text();
  }
}

std::string holders_as_text(const Profile& profile) {
  char* text = nullptr;
  std::size_t length = 0;
  std::FILE* const stream = open_memstream(&text, &length);
  if (stream == nullptr) throw std::bad_alloc();
  print_holders(Terminal(stream), profile);
  std::fclose(stream);
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  return {text, length};
}

}  // namespace

std::string answer_block(std::string_view request, const MeasuredBlock& block) {
  CaseResult result;
  try {
    const JsonDocument asked(request);
    if (block.peak_bytes > asked.root()["explain_over_bytes"].integer()) {
      Measurement measurement = block.explain();
      result.profile = std::move(measurement.profile);
      result.warnings = std::move(measurement.warnings);
      name_cells(asked.root()["cells"], result.profile.stacks);
      mask_secrets({}, {}, result);
    }
  } catch (const JsonError&) {
    // It is not from this version's package, and must not cost the job its profile.
    return "";
  }
  std::string answer;
  JsonWriter json([&](std::string_view piece) { answer += piece; });
  json.begin_object()
      .field("start_bytes", block.start_bytes)
      .field("start_slack_bytes", block.start_slack_bytes)
      .field("peak_bytes", block.peak_bytes)
      .field("warnings", result.warnings)
      .field("table", holders_as_text(result.profile));
  write_holders(json, result.profile, kAnsweredHolders);
  json.end();
  return answer;
}

}  // namespace peakmark
