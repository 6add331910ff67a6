#include "model/secrets.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <peakmark/size.hpp>
#include <sstream>

#include "model/credentials.hpp"

namespace peakmark {
namespace {

using Marks = decltype(Secrets::marks);

/// A shorter value is too likely to be a setting, or a part of another word.
constexpr std::size_t kLongBytes = 8;
constexpr std::size_t kLongestNumber = 13;
constexpr std::size_t kShortPasswordBytes = 6;
/// A shorter password is only masked where it is given as one.
constexpr std::size_t kShortestSoughtBytes = 4;

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view mark;
};

std::string mark_for(std::string_view name) { return fmt::format("{}:{}>", kMaskOpening, name); }

bool is_plain_word(std::string_view text) {
  constexpr std::size_t kLongestWord = 11;
  return text.size() <= kLongestWord &&
         std::ranges::all_of(text, [](unsigned char c) { return std::islower(c); });
}

std::string joined(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, std::string_view("\0", 1)));
}

void add_credentials(std::string_view text, Marks& marks) {
  for (const Credential& found : find_credentials(text)) {
    marks.emplace(found.value, mark_for(found.name));
  }
}

/// A key of several lines may be printed in part.
void add_variable(const std::string& name, const std::string& value, Marks& marks) {
  if (value.starts_with('/') && access(value.substr(0, value.find(':')).c_str(), F_OK) == 0) return;
  std::istringstream lines(value);
  for (std::string line; std::getline(lines, line);) {
    const bool is_short_password =
        line.size() >= kShortPasswordBytes && is_surely_credential(name) && looks_random(line);
    if (line.size() >= kLongBytes || is_short_password) marks.emplace(line, mark_for(name));
  }
}

struct Environment {
  Marks all;
  Marks unmistakable;  ///< Only these may rename a case, which must not depend on where it runs.
};

const Environment& environment() {
  static const Environment environment = [] {
    Environment found;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      const std::string text = *entry;
      const std::string name = text.substr(0, text.find('='));
      if (name == text) continue;
      const std::string value = text.substr(name.size() + 1);
      Marks own;
      if (is_credential_variable(name)) add_variable(name, value, own);
      // As the password in DATABASE_URL.
      if (value.find("://") != std::string::npos) add_credentials(value, own);
      for (const auto& secret : own) {
        found.all.insert(secret);
        if (looks_random(secret.first) ||
            (is_surely_credential(name) && !is_plain_word(secret.first))) {
          found.unmistakable.insert(secret);
        }
      }
    }
    return found;
  }();
  return environment;
}

void add_occurrences(std::string_view text, std::string_view value, std::string_view mark,
                     std::vector<Span>& spans) {
  if (value.size() < kShortestSoughtBytes) return;
  const auto is_letter_at = [&](std::size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  for (std::size_t at = text.find(value); at != text.npos; at = text.find(value, at + 1)) {
    const std::size_t end = at + value.size();
    const bool is_in_word = (at != 0 && is_letter_at(at - 1)) || is_letter_at(end);
    if (value.size() >= kLongBytes || !is_in_word) spans.push_back({at, end, mark});
  }
}

/// A mark stands for itself, so that masking twice changes nothing.
std::vector<Span> existing_marks(std::string_view text) {
  std::vector<Span> spans;
  for (std::size_t at = text.find(kMaskOpening); at != text.npos;
       at = text.find(kMaskOpening, at + 1)) {
    const std::size_t end = text.find_first_of(std::string_view("> \n\0", 4), at);
    if (end != text.npos && text[end] == '>') {
      spans.push_back({at, end + 1, text.substr(at, end + 1 - at)});
    }
  }
  return spans;
}

std::vector<Span> credential_spans(std::string_view text, const Marks& marks) {
  static const std::string nameless = std::string(kMaskOpening) + ">";
  std::vector<Span> spans = existing_marks(text);
  for (const Credential& found : find_credentials(text)) {
    const auto known = marks.find(found.value);
    spans.push_back({found.position, found.position + found.value.size(),
                     known != marks.end() ? known->second : nameless});
  }
  return spans;
}

/// Spans that overlap become one, with the first's mark.
std::string with_marks(std::string_view text, std::vector<Span> spans) {
  std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
    return std::pair(a.begin, b.end) < std::pair(b.begin, a.end);
  });
  std::string result;
  std::size_t done = 0;
  for (const Span& span : spans) {
    if (span.begin >= done) result.append(text.substr(done, span.begin - done)).append(span.mark);
    done = std::max(done, span.end);
  }
  return result.append(text.substr(done));
}

std::string as_flag(const Parameter& parameter) {
  return fmt::format("--{}={}", parameter.name, parameter.value);
}

}  // namespace

void Secrets::find_in(const std::vector<std::string>& command) {
  add_credentials(joined(command), marks);
}

void Secrets::find_in(const Variables& variables, const Parameters& params) {
  for (const auto& variable : variables) {
    const std::string& value = variable.second;
    const bool is_setting = variable.first == "HOME" ||
                            (value.size() <= kLongestNumber && try_parse_size(value)) ||
                            std::ranges::count(params, value, &Parameter::value) != 0;
    if (!is_setting || is_credential_variable(variable.first)) {
      add_variable(variable.first, value, marks);
    }
    add_credentials(value, marks);
  }
}

std::string Secrets::masked(std::string_view text) const {
  std::vector<Span> spans = credential_spans(text, marks);
  for (const Marks* known : {&marks, &environment().all}) {
    for (const auto& [value, mark] : *known) add_occurrences(text, value, mark, spans);
  }
  return with_marks(text, std::move(spans));
}

std::vector<std::string> Secrets::masked(const std::vector<std::string>& command) const {
  std::vector<std::string> words;
  if (command.empty()) return words;
  std::istringstream text(masked(joined(command)) + '\0');
  for (std::string word; std::getline(text, word, '\0');) words.push_back(std::move(word));
  return words;
}

std::string Secrets::masked_identity(std::string_view text) const {
  if (const auto whole = marks.find(text); whole != marks.end()) return whole->second;
  std::vector<Span> spans = credential_spans(text, marks);
  for (const auto& [value, mark] : marks) {
    if (!is_plain_word(value)) add_occurrences(text, value, mark, spans);
  }
  return with_marks(text, std::move(spans));
}

void Secrets::mask_identity(std::string& name, Parameters& params) const {
  if (marks.empty()) return;
  if (!is_plain_word(name)) name = masked_identity(name);
  for (Parameter& parameter : params) parameter.value = masked_identity(parameter.value);
}

void Secrets::mask_rules(Expectations& rules) const {
  for (std::vector<std::string>* texts : {&rules.tolerances, &rules.assertions}) {
    for (std::string& text : *texts) text = masked_identity(text);
  }
}

bool Secrets::are_numbered() const {
  return std::ranges::any_of(
      marks, [](const auto& entry) { return entry.second.find('#') != std::string::npos; });
}

Secrets IdentitySecrets::next(const std::string& name, const Parameters& params,
                              const std::string& allocator, const std::vector<std::string>& command,
                              const Variables& variables) {
  Secrets secrets;
  Marks& marks = secrets.marks;
  add_credentials(name, marks);
  for (const Parameter& parameter : params) add_credentials(as_flag(parameter), marks);
  secrets.find_in(command);
  for (const auto& [variable, value] : variables) {
    add_credentials(as_flag({variable, value}), marks);
    if (is_credential_variable(variable)) add_variable(variable, value, marks);
  }
  marks.insert(environment().unmistakable.begin(), environment().unmistakable.end());
  const std::string label = case_label(name, params, allocator);
  std::erase_if(marks, [&](const auto& entry) { return label.find(entry.first) == label.npos; });
  if (marks.empty()) return secrets;

  std::string masked_name = name;
  Parameters masked_params = params;
  secrets.mask_identity(masked_name, masked_params);
  std::vector<CaseIdentity>& namesakes =
      namesakes_[case_identity(masked_name, masked_params, allocator)];
  const CaseIdentity identity = case_identity(name, params, allocator);
  const auto earlier = std::ranges::find(namesakes, identity) - namesakes.begin();
  if (earlier == std::ssize(namesakes)) namesakes.push_back(identity);
  if (earlier == 0) return secrets;
  for (auto& [value, mark] : marks) mark.insert(mark.size() - 1, fmt::format("#{}", earlier + 1));
  return secrets;
}

std::string masked(std::string_view text) { return Secrets().masked(text); }

std::vector<std::string> marks_in(std::string_view text) {
  std::vector<std::string> marks;
  for (const Span& span : existing_marks(text)) {
    if (std::ranges::count(marks, span.mark) == 0) marks.emplace_back(span.mark);
  }
  return marks;
}

}  // namespace peakmark
