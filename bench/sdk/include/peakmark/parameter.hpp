// A scenario's parameters. Declare each as a constant at namespace scope, and read it with * or ->
// in the scenario's functions: values are set when main starts.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

/// Ends the scenario with exit code 2.
class ParameterError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

struct ParameterDescription {
  std::string name;
  std::string type;
  std::string default_text;
  std::string help;
  std::vector<std::string> choices = {};
  std::int64_t least = 0;  ///< Of an integer, as is `most`.
  std::int64_t most = 0;
};

/// What every type of parameter shares. Constructing one adds it to the program's scenario.
class Parameter {
 public:
  Parameter(const Parameter&) = delete;
  Parameter& operator=(const Parameter&) = delete;

  [[nodiscard]] const ParameterDescription& description() const { return description_; }

  /// The value as it was typed, or else the default.
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_default() const { return text_ == description_.default_text; }

  /// Throws a ParameterError that names this parameter and its value.
  [[noreturn]] void reject(std::string_view reason) const;

  /// Called by main. Const because parameters are constants to the scenario.
  void assign(std::string_view text) const;

 protected:
  explicit Parameter(ParameterDescription description);
  ~Parameter() = default;
  void require_assigned() const;

  /// Each reads text(), or rejects it.
  void parse(std::uint64_t& bytes) const;
  void parse(std::int64_t& value) const;
  void parse(double& value) const;
  void parse(bool& value) const;
  void parse(std::string& value) const;

 private:
  virtual void store() const = 0;

  ParameterDescription description_;
  mutable std::string text_;
  mutable bool assigned_ = false;
};

template <typename Value>
class TypedParameter : public Parameter {
 public:
  const Value& operator*() const {
    require_assigned();
    return value_;
  }
  const Value* operator->() const { return &**this; }

 protected:
  using Parameter::Parameter;
  ~TypedParameter() = default;

 private:
  void store() const final { parse(value_); }

  mutable Value value_{};
};

/// Bytes, in any spelling that parse_size reads. `off` is 0.
struct SizeParameter final : TypedParameter<std::uint64_t> {
  SizeParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "size", default_text, help}) {}
};

/// 1000, 1_000 or 1e3, from `least` to `most`.
struct IntegerParameter final : TypedParameter<std::int64_t> {
  IntegerParameter(const char* name, const char* default_text, const char* help,
                   std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                   std::int64_t most = std::numeric_limits<std::int64_t>::max())
      : TypedParameter({name, "integer", default_text, help, {}, least, most}) {}
};

/// A finite number.
struct RealParameter final : TypedParameter<double> {
  RealParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "real", default_text, help}) {}
};

/// true, on, yes or 1; false, off, no or 0.
struct FlagParameter final : TypedParameter<bool> {
  FlagParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "flag", default_text, help}) {}
};

struct ChoiceParameter final : TypedParameter<std::string> {
  ChoiceParameter(const char* name, const char* default_text, const char* help,
                  std::initializer_list<const char*> choices)
      : TypedParameter({name, "choice", default_text, help, {choices.begin(), choices.end()}}) {}
};

struct TextParameter final : TypedParameter<std::string> {
  TextParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "text", default_text, help}) {}
};

}  // namespace peakmark
