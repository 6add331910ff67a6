#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "formats/numbering.hpp"
#include "present/wording/site_wording.hpp"

namespace peakmark {

/// A call, under an earlier one. The first call is the root of all, and its own parent.
struct FlameCall {
  std::size_t parent = 0;
  const Frame* frame = nullptr;  ///< Null for the root, and for calls that were folded away.
};

/// What a page can tell apart. Each member is an index into one of the lists of FoldedSites.
struct FlameSite {
  std::size_t call = 0;
  std::size_t line = 0;
  std::size_t process = 0;
  std::size_t thread = 0;

  auto operator<=>(const FlameSite&) const = default;
};

/// As much as fits a page. An index just past the end of `lines`, `pids` or `threads` stands for
/// all that were left out, so every total stays whole.
struct FoldedSites {
  std::vector<FlameCall> calls;
  std::size_t kept_calls = 0;
  std::vector<BlamedLine> lines;
  std::vector<int> pids;
  std::vector<std::string> threads;
  Numbering<FlameSite> sites;
  std::vector<std::size_t> site_of;  ///< For each number that FlameSites gave.
};

/// Stacks merged from the outside in: by line, or by function if they come from two builds. It
/// points into their tables.
class FlameSites {
 public:
  explicit FlameSites(bool spans_builds) : spans_builds_(spans_builds) {}

  /// Each gives the site's number. A pid of 0 is several processes.
  std::size_t add(const StackTable& stacks, StackId stack, int pid, const std::string& thread = "");
  /// For memory that has no stack.
  std::size_t add(const std::string& what, const std::string& note, int pid = 0,
                  const std::string& thread = "");

  /// Adds to how much the reader would miss it.
  void weigh(std::size_t site, double share);
  /// With at most so many calls, and fewer of the rest: those that weigh most.
  [[nodiscard]] FoldedSites folded(std::size_t most_calls) const;
  [[nodiscard]] std::size_t call_count() const { return calls_.size(); }
  [[nodiscard]] std::size_t line_count() const { return lines_.size(); }

 private:
  using Identity = std::variant<FrameIdentity, std::string>;

  struct Table {
    std::vector<std::size_t> frame_numbers;  ///< This and `calls` have 0 for what is not yet seen.
    std::vector<std::size_t> calls;
  };
  /// Where a site came from: a stack, or else a line in plain words.
  struct Origin {
    const StackTable* stacks = nullptr;
    StackId stack = kNoStack;
    std::string what;
    std::string note;
    double weight = 0;
  };

  std::size_t frame_number(const Frame& frame);
  std::size_t call_under(std::size_t parent, std::size_t frame);
  std::size_t call_of(const StackTable& stacks, StackId stack);
  std::size_t add(std::size_t call, const Identity& line, int pid, const std::string& thread,
                  Origin origin);
  [[nodiscard]] std::vector<double> weights_by(std::size_t FlameSite::*part,
                                               std::size_t count) const;
  /// Gives each call's place among the kept ones.
  [[nodiscard]] std::vector<std::size_t> fold_calls(std::size_t most, FoldedSites& folded) const;
  [[nodiscard]] std::vector<BlamedLine> describe_lines(const std::vector<std::size_t>& places,
                                                       std::size_t count) const;

  bool spans_builds_;
  std::deque<Frame> stand_ins_;
  std::map<std::pair<Identity, bool>, std::size_t> frame_numbers_;
  std::vector<const Frame*> frames_{nullptr};
  std::map<const StackTable*, Table> tables_;
  std::unordered_map<std::uint64_t, std::size_t> children_;
  std::vector<FlameCall> calls_{FlameCall()};
  Numbering<Identity> lines_;
  Numbering<int> pids_;
  Numbering<std::string> threads_;
  Numbering<FlameSite> sites_;
  std::vector<Origin> origins_;  ///< One for each site.
};

}  // namespace peakmark
