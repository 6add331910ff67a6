#pragma once

#include <array>
#include <cstdint>

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/threads.hpp"

namespace peakmark::probe {

struct FailedRequest {
  std::uint64_t bytes = 0;
  std::uint64_t replaced_bytes = 0;  ///< The block that a realloc would have released.
  SiteId site = 0;
  bool was_refused = false;
  Memory memory = Memory::heap;
};

/// Records failed requests, with who held memory at that moment.
class FailureLog {
 public:
  void add(Thread& thread, const FailedRequest& request);

 private:
  record::Failure* entry_for(const FailedRequest& request);

  Lock lock_;
  std::array<record::Failure*, 64> entries_{};
  std::size_t count_ = 0;
};

}  // namespace peakmark::probe
