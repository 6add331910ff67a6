#pragma once

#include "device/table.hpp"

namespace peakmark::device::cuda {

/// Lets one thread at a time call the driver and then the ledger, so that both see one order and
/// reach the same peak. A free can wait for a kernel that waits for another thread, so the others
/// go ahead once a turn has lasted a tenth of a second.
class Turn {
 public:
  Turn();
  ~Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  [[nodiscard]] static bool is_open_in_this_thread();

 private:
  bool is_exclusive_ = false;
};

template <class Call, class Body>
auto in_turn(Call call, Body body) {
  if (Turn::is_open_in_this_thread()) return call();
  const Turn turn;
  return body();
}

}  // namespace peakmark::device::cuda
