#include "present/page/checks_json.hpp"

#include "present/wording/comparison_wording.hpp"

namespace peakmark {

void write_checks(JsonWriter& json, Room& room, const std::vector<AssertionCheck>& checks) {
  constexpr std::size_t kMaxChecks = 200;
  std::vector<const AssertionCheck*> open = open_checks(checks);
  json.key("assertions").begin_object().field("count", checks.size());
  json.field("held", checks.size() - open.size()).key("open").begin_array();
  open.resize(room.take(kMaxChecks, open.size(), "assertions that did not hold"));
  for (const AssertionCheck* check : open) {
    json.begin_object().field("subject", check->subject).field("text", check->text);
    json.field("result", describe_check(*check)).field("gate", name_of(check->gate)).end();
  }
  json.end().end();
}

}  // namespace peakmark
