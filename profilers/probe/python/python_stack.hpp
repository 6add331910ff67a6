#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "probe/python/functions.hpp"

namespace peakmark::probe {

/// Reads one thread's Python frames, which cannot change while that thread is in a hook. It keeps
/// the last ones, and looks up only those that differ.
class PythonStack {
 public:
  /// More than the usual limit of recursion, since the user's lines are the outermost.
  static constexpr std::size_t kMaxFrames = 1024;

  struct Level {
    std::uintptr_t code;
    std::uintptr_t instruction;
    /// In the native frame that runs it, so that the two stacks can be put in one order.
    std::uintptr_t anchor;
    std::uint64_t fingerprint;
    PythonLine line;
    // These describe the stack from the outermost level to this one.
    std::uint64_t hash;
    std::uint16_t shown;  ///< How many levels a site has: an import's own are left out.
    bool is_in_import;
    bool has_users_code;
    bool is_command;  ///< All of it is the user's, as the code of `python -c` is.
  };

  /// `readers` counts the threads that are reading, for which the interpreter's end must wait.
  void read(PythonFunctions& functions, int& readers);

  /// Outermost first. Those that belong to nobody are no frames.
  [[nodiscard]] std::span<const Level> levels() const { return {&kept_[1], top().shown}; }
  [[nodiscard]] std::uint64_t hash() const { return kept_[top().shown].hash; }
  /// If so, the native frames are left out too: all of an import is one site.
  [[nodiscard]] bool is_in_import() const { return top().is_in_import; }
  [[nodiscard]] bool has_users_code() const { return top().has_users_code; }
  [[nodiscard]] bool is_too_deep() const { return depth_ == kMaxFrames; }

 private:
  struct Found {
    std::uintptr_t frame;
    std::uintptr_t code;
    std::uintptr_t instruction;
    std::uintptr_t anchor;
  };

  [[nodiscard]] const Level& top() const { return kept_[depth_]; }
  std::size_t walk(std::uintptr_t thread_state);
  /// A loop for each way in which versions link their frames, with no test of the version in it.
  template <int Minor>
  std::size_t walk_in(std::uintptr_t thread_state);
  void keep(std::size_t count, PythonFunctions& functions);

  std::size_t depth_;
  std::array<Level, kMaxFrames + 1> kept_;  ///< Outermost first, after one that is all zeros.
  std::array<Found, kMaxFrames> found_;     ///< Innermost first.
};

}  // namespace peakmark::probe
