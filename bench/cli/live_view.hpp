#pragma once

#include "model/recovery_folder.hpp"

namespace peakmark {

/// Keeps a panel on standard error up to date, until the profile in this folder has ended.
void follow_live(const LeftFolder& folder);

/// Does that in a process of its own while it exists, so that naming stacks never delays a sample.
class LiveView {
 public:
  explicit LiveView(const LeftFolder& folder);
  ~LiveView();
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;

 private:
  int pid_;
};

}  // namespace peakmark
