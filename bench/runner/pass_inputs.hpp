#pragma once

#include <list>
#include <map>

#include "runner/pipe_feeder.hpp"
#include "suite/benchmark.hpp"

namespace peakmark {

/// Gives a pass, from their start, the inputs that the shell gave to peakmark: its standard input,
/// and each /dev/fd/N in the command, as <(...) makes.
class PassInputs {
 public:
  /// Throws InputError if a pipe cannot be spooled.
  explicit PassInputs(const Case& spec);
  ~PassInputs();
  PassInputs(const PassInputs&) = delete;
  PassInputs& operator=(const PassInputs&) = delete;

  /// For CaptureOptions::inputs.
  [[nodiscard]] const std::map<int, int>& descriptors() const { return descriptors_; }

  /// Once the pass has run. Throws InputError if it did not get what the other passes get.
  void finish();

 private:
  void add(int number, bool is_named);

  std::map<int, int> descriptors_;
  std::list<Descriptor> copies_;
  std::map<int, std::int64_t> positions_;
  std::list<PipeFeeder> feeders_;
};

/// Whether the standard input is a file or a pipe with something for the job.
[[nodiscard]] bool has_standard_input();

}  // namespace peakmark
