#include "model/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>

namespace peakmark {
namespace {

using namespace std::string_view_literals;
using Text = std::string_view;
using Words = std::vector<std::string>;

constexpr Text kWordEnds = " \t\r\n\0"sv;
constexpr Text kLineEnds = "\r\n\0"sv;
constexpr Text kValueEnds = " \t\r\n\0\"'`"sv;
constexpr Text kDigits = "0123456789";

bool is_any_of(Text word, std::initializer_list<Text> list) {
  return std::ranges::count(list, word) != 0;
}

bool is_name_letter(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; }
bool is_quote(char c) { return c == '"' || c == '\''; }
Text up_to(Text text, Text ends) { return text.substr(0, text.find_first_of(ends)); }
Text after(Text text, std::size_t count) { return text.substr(std::min(count, text.size())); }

/// In lower case: X-Api-Key, api_key and apiKey all end in "api", "key".
Words words_of(Text name) {
  Words words(1);
  unsigned char before = 0;
  for (const unsigned char c : name) {
    const bool is_break = std::isalpha(c) == 0 || (std::isupper(c) && std::islower(before));
    if (is_break && !words.back().empty()) words.emplace_back();
    if (std::isalpha(c) != 0) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  if (words.size() > 1 && words.back().empty()) words.pop_back();
  return words;
}

/// What a name says of its value. `token` may also be a tokenizer's setting, and `key` a column, so
/// there the value decides.
enum class Suspicion { none, faint, possible, certain, header };

/// The last word counts most, so that max_tokens and password_file stay readable.
Suspicion suspicion_of(Text name) {
  const Words words = words_of(name);
  const Text last = words.back();
  const Text before = words.size() > 1 ? Text(words[words.size() - 2]) : "";
  if (is_any_of(last, {"authorization", "cookie"})) return Suspicion::header;
  if (before == "no" || name == "PWD" || is_any_of(last, {"file", "path", "dir"}))
    return Suspicion::none;
  for (const Text ending : {"password", "passwd", "passphrase", "secret", "storepass", "keypass"}) {
    if (last.ends_with(ending)) return Suspicion::certain;
  }
  if (last == "pwd" || (last == "pass" && is_any_of(before, {"db", "user", "admin", "smtp"}))) {
    return Suspicion::certain;
  }
  const bool is_key = last == "key" && is_any_of(before, {"api", "access", "secret", "private",
                                                          "account", "license", "signing", "auth",
                                                          "encryption", "subscription", "master"});
  if (is_key || last.ends_with("token") || last.ends_with("apikey") ||
      is_any_of(last, {"pass", "pw", "auth", "credential", "credentials", "creds", "bearer", "jwt",
                       "secretkey", "accesskey"})) {
    return Suspicion::possible;
  }
  const auto is_telling = [](Text word) {
    return is_any_of(word, {"secret", "secrets", "password", "token", "key", "webhook", "dsn",
                            "pat", "sig", "signature", "session"});
  };
  return std::ranges::any_of(words, is_telling) ? Suspicion::faint : Suspicion::none;
}

bool is_secret(Suspicion suspicion, Text value) {
  constexpr std::size_t kLongBytes = 16;
  const bool has_digit = value.find_first_of(kDigits) != Text::npos;
  switch (suspicion) {
    case Suspicion::none: return false;
    case Suspicion::faint:
      return value.size() >= kLongBytes && looks_random(value) && value.find('.') == Text::npos &&
             value[0] != '/';
    case Suspicion::possible: return value.size() >= (has_digit ? kLongBytes / 2 : kLongBytes);
    case Suspicion::header: return value.size() >= (has_digit ? 6 : kLongBytes / 2);
    case Suspicion::certain: break;
  }
  return !is_any_of(value, {"on", "off", "true", "false", "yes", "no", "none", "0", "1"});
}

/// A mark, a placeholder or a shell's variable only stands for a secret.
bool is_stand_in(Text value) {
  if (value.find(kMaskOpening) != Text::npos || value.starts_with("${") ||
      value.starts_with("$(")) {
    return true;
  }
  if (value.starts_with('{') && value.ends_with('}')) {
    return std::ranges::all_of(value.substr(1, value.size() - 2), is_name_letter);
  }
  return value.starts_with('$') && std::ranges::all_of(value.substr(1), [](unsigned char c) {
           return std::isupper(c) != 0 || std::isdigit(c) != 0 || c == '_';
         });
}

class Finder {
 public:
  explicit Finder(Text text) : text_(text) {}

  std::vector<Credential> find() {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      const Text rest = text_.substr(at);
      const Text word(rest.begin(), std::ranges::find_if_not(rest, is_name_letter));
      if (word.empty()) continue;
      const std::size_t count = found_.size();
      look_at_name(at, word, after(rest, word.size()));
      look_at_short_flag(word, rest);
      look_at_shape(word, rest);
      at += word.size() - 1;
      // Looking inside a value would take quadratic time, and find nothing that it does not cover.
      if (found_.size() > count)
        at = std::max(at, found_.back().position + found_.back().value.size() - 1);
    }
    return std::move(found_);
  }

 private:
  void add(Text name, Text value) {
    if (value.empty() || is_stand_in(value)) return;
    found_.push_back({static_cast<std::size_t>(value.data() - text_.data()), value,
                      after(name, name.find_first_not_of('-'))});
  }

  /// A quoted value, or else one that runs up to any of `ends`.
  static Text value_at(Text rest, Text ends) {
    if (rest.starts_with('\\') && rest.size() > 1 && is_quote(rest[1])) rest.remove_prefix(1);
    if (rest.empty() || !is_quote(rest[0])) return up_to(rest, ends);
    return up_to(up_to(rest.substr(1), rest.substr(0, 1)), kLineEnds);
  }

  /// The argument after a flag, in a list of arguments or in a line for a shell.
  static Text next_argument(Text rest) {
    if (rest.starts_with('\0')) return up_to(rest.substr(1), "\0"sv);
    if (!rest.starts_with(' ')) return {};
    const std::size_t start = rest.find_first_not_of(" \t\\\n");
    return value_at(after(rest, start), kValueEnds);
  }

  /// NAME=VALUE, NAME: VALUE, "NAME": "VALUE" and --NAME VALUE.
  void look_at_name(std::size_t at, Text name, Text rest) {
    if (rest.starts_with("://")) return look_at_url(up_to(rest.substr(3), kValueEnds));
    Text tail = after(rest, rest.find_first_not_of("\\\"' "));
    const bool is_assigned = (tail.starts_with('=') || tail.starts_with(':')) &&
                             !tail.starts_with("==") && !tail.starts_with("::");
    if (!is_assigned && !name.starts_with('-') && name != "Bearer") return;
    Suspicion suspicion = suspicion_of(name);
    if (suspicion == Suspicion::none) return;

    Text value = is_assigned ? Text() : next_argument(rest);
    if (value.starts_with('-')) return;
    if (is_assigned) {
      tail = after(tail, tail.find_first_not_of(' ', 1));
      value = assigned_value(at, suspicion, tail);
      const char before = at == 0 ? '\0' : text_[at - 1];
      // In source code, what follows "secret = " is more often an expression.
      const bool may_be_code = rest.starts_with(" =") && !tail.empty() && !is_quote(tail[0]);
      const bool is_in_url = before == '?' || before == '&';
      if (may_be_code && suspicion == Suspicion::certain) suspicion = Suspicion::header;
      if (is_in_url && suspicion == Suspicion::faint) suspicion = Suspicion::possible;
    }
    if (name == "Bearer") suspicion = Suspicion::header;
    if (is_secret(suspicion, value) && !(name == "--pwd" && value.starts_with('/')))
      add(name, value);
  }

  /// An argument is one assignment, unless it is the line of a shell's -c or of --setup.
  [[nodiscard]] bool starts_whole_argument(std::size_t at) const {
    if (at == 0 || text_[at - 1] != '\0') return at == 0 && text_[0] == '-';
    const Text earlier = text_.substr(0, at - 1);
    const Text flag = earlier.substr(earlier.rfind('\0') + 1);
    return text_[at] == '-' || !flag.starts_with('-') || is_any_of(flag, {"-e", "--env"});
  }

  [[nodiscard]] Text assigned_value(std::size_t at, Suspicion suspicion, Text rest) const {
    const char before = at == 0 ? '\0' : text_[at - 1];
    if (before == '?' || before == '&') return up_to(value_at(rest, kValueEnds), "&");
    if (before == ';') return up_to(value_at(rest, kValueEnds), ";");
    if (suspicion != Suspicion::header) {
      return starts_whole_argument(at) ? up_to(rest, kLineEnds) : value_at(rest, kValueEnds);
    }
    Text line = value_at(rest, kLineEnds);
    if (is_quote(before)) line = up_to(line, Text(&text_[at - 1], 1));
    const Text scheme = up_to(line, " ");
    const bool has_scheme = is_any_of(words_of(scheme)[0], {"bearer", "basic", "token", "digest"});
    return has_scheme && scheme != line ? line.substr(scheme.size() + 1) : line;
  }

  /// USER:PASSWORD@HOST, or TOKEN@HOST. People leave a password's slashes unescaped.
  void look_at_url(Text url) {
    constexpr std::size_t kShortestToken = 20;
    const Text authority = up_to(url, "/");
    // Whoever knows a webhook's address can use it.
    if (url.starts_with("hooks.") || url.find("/webhooks/") != Text::npos) {
      const Text last = after(url, url.rfind('/') + 1);
      if (is_secret(Suspicion::faint, last)) return add("token", last);
    }
    const std::size_t colon = authority.find(':');
    std::size_t at = authority.rfind('@');
    if (at == Text::npos) {
      const bool is_port = authority.find_first_not_of(kDigits, colon + 1) == Text::npos;
      if (colon == Text::npos || is_port || url.starts_with('[')) return;
      at = url.find('@');
    }
    if (at == Text::npos || url.starts_with(kMaskOpening)) return;
    if (colon < at) add("password", url.substr(colon + 1, at - colon - 1));
    if (std::min(colon, at) >= kShortestToken) add("token", url.substr(0, std::min(colon, at)));
  }

  /// A letter means a password only to some programs.
  void look_at_short_flag(Text word, Text rest) {
    if (is_any_of(word, {"mysql", "mysqldump", "mariadb", "7z", "7za"})) attached_flag_ = "-p";
    if (is_any_of(word, {"sshpass", "login", "mongosh", "mongo"})) apart_flag_ = "-p";
    is_curl_ |= word == "curl";
    if (word == "redis-cli") apart_flag_ = "-a";
    const Text argument = next_argument(after(rest, word.size()));
    if (word == apart_flag_) {
      add("password", argument);
      apart_flag_ = "";
    } else if (!attached_flag_.empty() && word.starts_with(attached_flag_)) {
      add("password", value_at(after(rest, attached_flag_.size()), kWordEnds));
    } else if (is_any_of(word, {"-u", "--user", "--proxy-user"}) ||
               (is_curl_ && word.starts_with('-') && !word.starts_with("--") &&
                word.ends_with('u'))) {
      const bool is_assigned = after(rest, word.size()).starts_with('=');
      look_at_login(is_assigned ? value_at(after(rest, word.size() + 1), kWordEnds) : argument);
    } else if (is_curl_ && word.starts_with("-u")) {
      look_at_login(value_at(rest.substr(2), kWordEnds));
    } else if (after(rest, word.size()).starts_with(':')) {
      // As Go's MySQL driver takes it.
      constexpr std::size_t kLongestLogin = 256;
      const Text login = up_to(rest.substr(0, kLongestLogin), kWordEnds);
      const std::size_t end = login.find("@tcp(");
      if (end != Text::npos && !after(login, word.size()).starts_with("://"))
        look_at_login(login.substr(0, end));
    }
  }

  /// USER:PASSWORD, or TOKEN: with no password.
  void look_at_login(Text login) {
    if (is_stand_in(login)) return;
    const Text user = up_to(login, ":");
    const Text password = after(login, user.size() + 1);
    if (password.empty() && user != login) return add("token", user);
    // Not a user and a group by number, nor a URL.
    const bool is_number = password.find_first_not_of(kDigits) == Text::npos;
    if ((is_curl_ || !is_number) && !password.starts_with("//")) add("password", password);
  }

  /// Tokens that their issuers made recognisable, and private keys.
  void look_at_shape(Text word, Text rest) {
    constexpr std::size_t kShortestToken = 20;
    constexpr std::array<Text, 17> kPrefixes = {
        "ghp_",  "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-",   "xoxb-",    "xoxp-",
        "pypi-", "npm_", "hf_",  "sk-",  "AKIA", "AIza",        "sk_live_", "dckr_pat_"};
    if (word == "-----BEGIN" && up_to(rest, kLineEnds).find("PRIVATE KEY") != Text::npos) {
      const Text body = after(rest, rest.find("KEY") + 3);
      const Text key = up_to(after(body, body.find_first_not_of("-\r\n")), "\0"sv);
      return add("key", key.substr(0, key.find("-----END")));
    }
    if (word.starts_with("eyJ") && after(rest, word.size()).starts_with(".eyJ")) {
      return add("token", up_to(up_to(rest, kValueEnds), "&,;"));
    }
    // hf_hub_download_file is a function.
    const bool is_random =
        word.size() >= kShortestToken && std::ranges::any_of(word, [](unsigned char c) {
          return std::isupper(c) != 0 || std::isdigit(c) != 0;
        });
    if (is_random && std::ranges::any_of(kPrefixes, [&](Text p) { return word.starts_with(p); })) {
      add("token", word);
    }
  }

  Text text_;
  Text attached_flag_;
  Text apart_flag_;
  bool is_curl_ = false;
  std::vector<Credential> found_;
};

}  // namespace

std::vector<Credential> find_credentials(std::string_view text) { return Finder(text).find(); }

std::string with_literals_masked(std::string_view line) {
  std::string masked;
  Suspicion suspicion = Suspicion::none;
  while (!line.empty()) {
    const bool is_literal = is_quote(line[0]);
    std::size_t end = 1;
    while (end < line.size() &&
           (is_literal ? line[end] != line[0]
                       : is_name_letter(line[end - 1]) && is_name_letter(line[end]))) {
      end += line[end] == '\\' ? 2 : 1;
    }
    const Text value = line.substr(is_literal, end - is_literal);
    const Text piece = line.substr(0, end + is_literal);
    if (is_literal && !value.empty() && !is_stand_in(value) && is_secret(suspicion, value)) {
      masked.append(1, line[0]).append(kMaskOpening).append(">").append(1, line[0]);
    } else {
      masked += piece;
    }
    if (!value.empty() && std::ranges::all_of(value, is_name_letter)) {
      suspicion = std::max(suspicion, std::min(suspicion_of(value), Suspicion::certain));
    }
    line.remove_prefix(piece.size());
  }
  return masked;
}

bool is_credential_variable(std::string_view name) { return suspicion_of(name) != Suspicion::none; }

bool is_surely_credential(std::string_view name) { return suspicion_of(name) > Suspicion::faint; }

bool looks_random(std::string_view value) {
  return std::ranges::any_of(value, [](unsigned char c) { return std::isdigit(c); }) &&
         std::ranges::any_of(value, [](unsigned char c) { return std::isalpha(c); });
}

}  // namespace peakmark
