#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "profile/stacks.hpp"

namespace peakmark::forecast {

using SiteKey = std::uint32_t;

/// Gives a call stack the same key in every run. Recursion is cut out of it, so that stacks that
/// differ only in their depth are one site.
class SiteNames {
 public:
  /// The key of bytes that have no stack.
  static constexpr SiteKey kUnknown = 0;

  struct Name {
    Frame blame;
    Frame owner;  ///< As `blame`, but never inlined.
  };

  /// Takes the tables of all the runs, smallest run first. They must outlive it.
  explicit SiteNames(const std::vector<const StackTable*>& tables);

  [[nodiscard]] SiteKey key_of(std::size_t table, StackId stack) const {
    return stack == kNoStack ? kUnknown : keys_[table][stack];
  }
  [[nodiscard]] Name name_of(SiteKey key) const;
  /// The same for all stacks that are blamed on one line.
  [[nodiscard]] std::uint32_t line_key_of(SiteKey key) const;

 private:
  struct Call {
    const StackTable* table = nullptr;
    StackId stack = kNoStack;  ///< The first that had this key.
    std::uint32_t function = 0;
    SiteKey caller = kUnknown;
    bool is_cut_off = false;  ///< The stack was too deep, and its outer frames are missing.
  };

  std::vector<std::uint32_t> functions_of(const StackTable& table);
  void find_recursion(const StackTable& table);
  void add_table(const StackTable& table);
  SiteKey caller_without_recursion(SiteKey caller, std::uint32_t function);

  std::map<FrameIdentity, std::uint32_t> functions_;
  /// A line, and the address of one call on it or else 0.
  std::map<std::pair<FrameIdentity, std::uint64_t>, std::uint32_t> places_;
  std::set<std::uint32_t> recursive_functions_;
  std::map<std::uint32_t, SiteKey> first_callers_;
  std::map<std::pair<SiteKey, std::uint32_t>, SiteKey> children_;
  std::vector<Call> calls_{1};
  std::vector<std::vector<SiteKey>> keys_;
};

}  // namespace peakmark::forecast
