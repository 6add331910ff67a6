#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/proc_files.hpp"

namespace peakmark {

/// Follows the descendants of a subreaper, from which none can get away. It looks at each of the
/// machine's processes once.
class ProcessTree {
 public:
  /// Make it before the root starts: every process there is now is outside the tree.
  ProcessTree() : outsiders_(all_pids()) {}

  /// The descendants, each as it was when first seen. Some may have ended.
  const std::map<int, Lineage>& refresh(int root_pid);
  /// Also to those that are forked meanwhile.
  void signal_all(int root_pid, int signal_number);

 private:
  void scan(int root_pid);

  std::vector<int> outsiders_;  ///< Ascending.
  std::map<int, Lineage> members_;
  std::string newest_pid_;
  int quiet_refreshes_ = 0;
};

}  // namespace peakmark
