#include "symbols/wrappers.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

namespace peakmark {
namespace {

/// In lower case: "g_malloc0_n" has three, and so has "PyRawMalloc".
std::vector<std::string> words_in(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = 0;
  for (const unsigned char c : name) {
    if (std::isalpha(c)) {
      if (!std::isalpha(last) || (std::isupper(c) && std::islower(last))) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(c));
    }
    last = c;
  }
  return words;
}

bool is_allocating_verb(std::string_view word) {
  if (word.find("dealloc") != word.npos) return false;
  return word.ends_with("alloc") || word.ends_with("allocx") || word.ends_with("allocarray") ||
         word.ends_with("allocate") || word.ends_with("memalign");
}

}  // namespace

AllocatorName::AllocatorName(std::string_view own_name, std::string_view parameters) {
  const std::string_view stem = own_name.substr(0, own_name.find_first_of("<["));
  const std::vector<std::string> words = words_in(stem);
  const auto verb = std::ranges::find_if(words, is_allocating_verb);
  if (verb != words.end()) {
    const bool is_everyday_word = *verb == "alloc" || verb->ends_with("allocate");
    const bool leads = verb == words.begin() && (*verb == "malloc" || *verb == "realloc");
    const bool has_object = !is_allocating_verb(words.back()) && (is_everyday_word || leads);
    form_ = has_object ? Form::with_object : Form::plain;
  } else if (stem.ends_with("strdup") || stem.ends_with("strndup")) {
    form_ = Form::string_copy;
  } else {
    return;
  }
  is_generic_ = own_name.substr(stem.size()).starts_with('<') || stem == "allocate";

  const std::vector<std::string> types = words_in(parameters);
  const bool has_size = parameters.find("unsigned long") != parameters.npos;
  const bool has_integer = std::ranges::count(types, "int") + std::ranges::count(types, "long") > 0;
  is_wrapper_without_types_ = form_ == Form::with_object ? has_size
                              : form_ == Form::plain     ? parameters.empty() || has_integer
                                                         : true;
}

bool AllocatorName::is_wrapper(const std::optional<Signature>& types) const {
  if (!types) return is_wrapper_without_types_;
  if (types->is_implicit_copy || (types->is_like_malloc() && types->has_several_callers))
    return true;
  if (form_ == Form::none) return false;
  if (is_generic_ && types->gives_pointer) return true;
  return types->gives_bytes && (types->takes_integer || form_ == Form::string_copy);
}

}  // namespace peakmark
