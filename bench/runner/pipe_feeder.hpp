#pragma once

#include <cstdint>
#include <thread>

#include "base/descriptor.hpp"

namespace peakmark {

/// A pipe that peakmark was given, and all that has been taken from it.
struct Spool {
  int source = -1;
  Descriptor file;
  std::int64_t bytes = 0;
  bool has_ended = false;
  int error_number = 0;  ///< If the file could not take it all.
};

/// Gives one pass a pipe that holds the whole input again. It is a pipe because programs size their
/// buffers by a file. No more is taken from the source than a pass asks for, so that an endless
/// input works, and a job that reads nothing leaves it for the next command of a script.
class PipeFeeder {
 public:
  explicit PipeFeeder(Spool& spool);
  ~PipeFeeder();
  PipeFeeder(const PipeFeeder&) = delete;
  PipeFeeder& operator=(const PipeFeeder&) = delete;

  [[nodiscard]] int descriptor() const { return reader_.get(); }

 private:
  /// False if the pass has ended first.
  [[nodiscard]] bool wait_for(int file, short event, int timeout_ms = -1) const;
  bool take(std::size_t most_bytes);
  /// What the pass has been given before the source was touched; negative if it ended first.
  std::int64_t offer_without_taking();
  void feed();

  Spool& spool_;
  Descriptor reader_;
  Descriptor writer_;
  Descriptor stop_;
  std::thread thread_;
};

}  // namespace peakmark
