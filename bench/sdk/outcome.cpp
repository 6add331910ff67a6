#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include "internal.hpp"

namespace peakmark {
namespace {

struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

void check(bool is_right, std::string_view failure) {
  if (!is_right) throw std::runtime_error("The output is wrong: " + std::string(failure));
}

void skip(std::string_view reason) {
  // The caller reads only the last line.
  std::string line(reason);
  std::ranges::replace(line, '\n', ' ');
  throw Skipped(line);
}

void not_applicable(const Parameter& parameter, std::string_view reason) {
  skip("Not applicable: " + parameter.description().name + "=" + parameter.text() + ". " +
       std::string(reason));
}

scenario::Outcome scenario::outcome_of(const std::exception_ptr& fault) {
  try {
    std::rethrow_exception(fault);
  } catch (const Skipped& skipped) {
    return {ExitCode::kSkipped, skipped.what()};
  } catch (const ParameterError& error) {
    return {ExitCode::kBadParameter, error.what()};
  } catch (const std::bad_alloc&) {
    return {ExitCode::kFailed, "The scenario ran out of memory (std::bad_alloc)."};
  } catch (const std::exception& error) {
    return {ExitCode::kFailed, error.what()};
  } catch (...) {
    return {ExitCode::kFailed, "The scenario threw something that is not a std::exception."};
  }
}

}  // namespace peakmark
