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
  std::vector<std::string> choices;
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

 private:
  virtual void store(std::string_view text) const = 0;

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
  [[nodiscard]] virtual Value parse(std::string_view text) const = 0;
  void store(std::string_view text) const final { value_ = parse(text); }

  mutable Value value_{};
};

/// Bytes, in any spelling that parse_size reads. `off` is 0.
class SizeParameter final : public TypedParameter<std::uint64_t> {
 public:
  SizeParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "size", default_text, help, {}}) {}

 private:
  [[nodiscard]] std::uint64_t parse(std::string_view text) const override;
};

/// 1000, 1_000 or 1e3, from `least` to `most`.
class IntegerParameter final : public TypedParameter<std::int64_t> {
 public:
  IntegerParameter(const char* name, const char* default_text, const char* help,
                   std::int64_t least = std::numeric_limits<std::int64_t>::min(),
                   std::int64_t most = std::numeric_limits<std::int64_t>::max())
      : TypedParameter({name, "integer", default_text, help, {}}), least_(least), most_(most) {}

 private:
  [[nodiscard]] std::int64_t parse(std::string_view text) const override;

  std::int64_t least_;
  std::int64_t most_;
};

/// A finite number.
class RealParameter final : public TypedParameter<double> {
 public:
  RealParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "real", default_text, help, {}}) {}

 private:
  [[nodiscard]] double parse(std::string_view text) const override;
};

/// true, on, yes or 1; false, off, no or 0.
class FlagParameter final : public TypedParameter<bool> {
 public:
  FlagParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "flag", default_text, help, {}}) {}

 private:
  [[nodiscard]] bool parse(std::string_view text) const override;
};

class ChoiceParameter final : public TypedParameter<std::string> {
 public:
  ChoiceParameter(const char* name, const char* default_text, const char* help,
                  std::initializer_list<const char*> choices)
      : TypedParameter({name, "choice", default_text, help, {choices.begin(), choices.end()}}) {}

 private:
  [[nodiscard]] std::string parse(std::string_view text) const override;
};

class TextParameter final : public TypedParameter<std::string> {
 public:
  TextParameter(const char* name, const char* default_text, const char* help)
      : TypedParameter({name, "text", default_text, help, {}}) {}

 private:
  [[nodiscard]] std::string parse(std::string_view text) const override {
    return std::string(text);
  }
};

}  // namespace peakmark
