#include "model/results_fields.hpp"
#include "present/documents/comparison_documents.hpp"

namespace peakmark {
namespace {

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void write_metrics(JsonWriter& json, const CaseComparison& result,
                   const std::optional<std::string>& phase) {
  json.key("metrics").begin_object();
  for (const MetricComparison& metric : result.metrics) {
    if (metric.key.phase != phase) continue;
    json.key(metric.key.metric).begin_object(kOneLine);
    json.field("base", metric.base).field("new", metric.candidate);
    json.field("verdict", name_of(metric.verdict)).field("in_gate", metric.thresholds.is_gated);
    json.field("floor", metric.thresholds.floor_at(metric.base.value_or(0)));
    json.field("repeats_needed", metric.repeats_needed);
    json.field("not_judged", unless_empty(metric.why_not_judged)).end();
  }
  json.end();
}

void write_side(JsonWriter& json, const std::optional<Outcome>& outcome, std::size_t repeats) {
  if (!outcome) return void(json.null());
  write_fields(json.begin_object(kOneLine), *outcome);
  json.field("repeats", repeats).end();
}

void write_change(JsonWriter& json, const SiteChange& change) {
  json.field("metric", change.metric);
  json.field("bytes", unit_of(change.metric) == Unit::bytes ? change.amount : 0);
  json.field("base", change.base_amount).field("new", change.base_amount + change.amount);
  const Frame blame = change.blame.value_or(Frame{});
  json.key("blame").begin_object().field("function", blame.function).field("file", blame.file);
  json.field("line", blame.line).field("module", blame.module);
  FieldWriter(json).unless_empty("source", blame.source);
  json.end();
  json.field("callers", change.callers);
}

void write_case(JsonWriter& json, const CaseComparison& result) {
  json.spread_over_lines();
  json.field("name", result.name).object_field("params", result.params);
  json.field("allocator", result.allocator).field("verdict", name_of(result.verdict));
  json.field("gate", name_of(result.gate)).field("reason", unless_empty(result.reason));
  write_side(json.key("base"), result.base_outcome, result.base_repeats);
  write_side(json.key("new"), result.candidate_outcome, result.candidate_repeats);
  write_metrics(json, result, std::nullopt);
  json.key("phases").begin_array();
  std::optional<std::string> phase;
  for (const MetricComparison& metric : result.metrics) {
    if (metric.key.phase == phase) continue;
    phase = metric.key.phase;
    write_metrics(json.begin_object().field("name", phase), result, phase);
    json.end();
  }
  json.end().list_field("holder_changes", result.holder_changes, [&](const SiteChange& change) {
    json.field("kind", name_of(change.holder.kind)).field("name", change.holder.name);
    write_change(json.field("processes", change.holder.processes), change);
  });
  json.list_field("site_changes", result.site_changes, [&](const SiteChange& change) {
    write_change(json.field("memory", name_of(change.memory)), change);
  });
  json.field("warnings", result.warnings);
}

}  // namespace

void write_comparison_json(const TextSink& sink, const Comparison& comparison) {
  JsonWriter json(sink);
  write_comparison(json, comparison);
}

void write_comparison(JsonWriter& json, const Comparison& comparison) {
  json.begin_object().field("exit_code", exit_code_for(comparison));
  json.field("warnings", comparison.warnings);
  json.list_field("cases", comparison.cases, [&](const auto& one) { write_case(json, one); });
  json.list_field("assertions", comparison.assertions, [&](const AssertionCheck& check) {
    json.field("assertion", check.text).field("case", check.subject);
    json.field("gate", name_of(check.gate)).field("value", check.value).field("limit", check.limit);
    json.field("repeats_needed", check.repeats_needed);
    json.field("not_checked", unless_empty(check.why_not_checked));
  });
  json.end();
}

}  // namespace peakmark
