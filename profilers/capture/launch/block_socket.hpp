#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace peakmark {

/// Where a job asks to have a block of its code measured. It lies in the run's scratch folder,
/// which only the user can enter. reports/peakmark/measuring.py is the other end.
///
/// A connection is one block. The job waits for a byte, runs the block, sends a line, and reads the
/// answer to its end. So if peakmark dies, the job gets an error and does not wait.
class BlockSocket {
 public:
  struct Event {
    enum class Kind { began, ended, abandoned };
    Kind kind;
    int block;
    std::string request;
  };

  /// If the folder cannot hold a socket, nothing is ever asked.
  explicit BlockSocket(const std::filesystem::path& folder);

  /// Readable when there may be an event.
  [[nodiscard]] int descriptor() const { return waiter_.get(); }
  /// It never waits.
  [[nodiscard]] std::optional<Event> take();
  void let_begin(int block) const;
  void answer(int block, std::string_view text);

 private:
  struct Connection {
    Descriptor socket;
    std::string request;
  };

  void wait_for(const Descriptor& socket) const;

  Descriptor waiter_;
  Descriptor listener_;
  std::map<int, Connection> connections_;  ///< By descriptor.
};

}  // namespace peakmark
