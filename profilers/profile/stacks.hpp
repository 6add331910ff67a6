#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

struct Frame {
  std::string function;      ///< Demangled; empty in stripped code.
  std::string file;          ///< Empty without debug information.
  int line = 0;              ///< 0 when unknown.
  std::string module;        ///< The path of the executable or library.
  std::uint64_t offset = 0;  ///< The call's address in the module's file, as addr2line takes it.
  bool is_inlined = false;   ///< Inlined into the next frame outwards.
  bool is_runtime = false;   ///< The allocator, libc or a standard library: never blamed.
  /// Someone else's code, or code that only allocates for its callers. It is blamed only in a stack
  /// that has nothing of the user's.
  bool is_library = false;
  bool is_python = false;  ///< It has no module or offset.
  std::string source;      ///< The text of the line, for the user's own Python code.

  [[nodiscard]] bool is_users() const { return !is_runtime && !is_library; }
  auto operator<=>(const Frame&) const = default;
};

// Python frames that have no file.
/// All that importing modules takes, but for what the user's own modules do.
inline constexpr const char* kImportsFunction = "(imports)";
inline constexpr const char* kInterpreterFunction = "(the interpreter)";
/// The frames outside it are those of the thread that was waiting for this one.
inline constexpr const char* kOtherThreadFunction = "(a library's thread)";

/// The installed package that a Python frame or an extension module is part of; otherwise empty.
[[nodiscard]] std::string_view package_of(const Frame& frame);

/// What makes two frames the same, at each of the grains that people ask about.
struct FrameIdentity {
  std::string_view function;
  std::string_view place;      ///< The source file, or else the module.
  std::uint64_t position = 0;  ///< The line, or else the offset.

  auto operator<=>(const FrameIdentity&) const = default;
};

/// The same for all calls on one line of one build. It points into the frame.
[[nodiscard]] FrameIdentity line_identity(const Frame& frame);
/// All that has no frame is one line.
[[nodiscard]] inline FrameIdentity line_identity(const Frame* frame) {
  return frame != nullptr ? line_identity(*frame) : FrameIdentity();
}
/// The same for all calls in one function of one build. In stripped code each call stands alone.
[[nodiscard]] FrameIdentity function_identity(const Frame& frame);
/// The same for a function from one build to the next, which moves folders, lines and addresses.
/// Stripped code can only be told apart by its library, which gives "/libjob"; the program itself
/// may be renamed, and gives "/". No frame gives nothing.
[[nodiscard]] std::string lasting_identity(const Frame* frame);

/// An index into StackTable::nodes.
using StackId = std::uint32_t;
inline constexpr StackId kNoStack = std::numeric_limits<StackId>::max();

struct StackNode {
  std::uint32_t frame = 0;    ///< An index into StackTable::frames.
  StackId caller = kNoStack;  ///< Always lower than the node's own index.
};

/// Call stacks as a tree, so that they share their outer frames.
struct StackTable {
  std::vector<Frame> frames;
  std::vector<StackNode> nodes;

  /// Innermost first.
  [[nodiscard]] std::vector<const Frame*> frames_of(StackId stack) const;
  /// The innermost frame that is the user's own, or else a library's, or else the innermost.
  /// Null for kNoStack.
  [[nodiscard]] const Frame* blame(StackId stack) const;
  /// Whether the blamed frame only waited, for the thread that allocated.
  [[nodiscard]] bool is_inferred(StackId stack) const;
  /// For a stack that is blamed on a Python line: the package that allocated for it, if one did.
  [[nodiscard]] std::string_view allocating_package(StackId stack) const;
  /// What identifies a site to people: the blamed frame, then its callers as far as `main`, without
  /// the runtime's. At most `most` frames.
  [[nodiscard]] std::vector<const Frame*> blame_and_callers(StackId stack, std::size_t most) const;
  /// A copy of those frames up to a nameless caller, in which all calls on one line are the same.
  [[nodiscard]] std::vector<Frame> excerpt(StackId stack, std::size_t most) const;
};

/// Adds stacks to a table, each frame and node once.
class StackWriter {
 public:
  explicit StackWriter(StackTable& table) : table_(table) {}

  /// Innermost first.
  StackId add(const std::vector<Frame>& frames);

 private:
  StackTable& table_;
  std::map<Frame, std::uint32_t> frames_;
  std::map<std::pair<std::uint32_t, StackId>, StackId> nodes_;
};

}  // namespace peakmark
