// Sweeps of two-site gates over a chain of qubits, held as a matrix product state, within a budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "host_tensor.hpp"

namespace peakmark::tensor {

struct Gate {
  std::size_t site;  ///< It acts on this site and the next.
  HostTensor unitary;
};

struct Circuit {
  DataType type;
  std::size_t sites;
  std::vector<std::vector<Gate>> sweeps;  ///< Rightwards and leftwards in turn.
};

/// Random gates, and enough of them and of sites that the middle bond would outgrow `bond`.
[[nodiscard]] Circuit make_circuit(DataType type, std::uint64_t bond);

struct Chain {
  std::vector<HostTensor> sites;  ///< Each has a left bond, a qubit and a right bond.
  double dropped_weight = 0;      ///< The squared norm that truncations took, of an initial 1.
  double distance_bound = 0;      ///< The sum of their norms: it is no farther from exact.

  [[nodiscard]] std::uint64_t largest_bond() const;
};

struct SweepOutcome {
  Chain chain;
  std::uint64_t retries = 0;
  std::uint64_t planned_bytes = 0;  ///< Of the largest update that ran.
};

/// Only the two sites of an update are on the device. Throws MemoryLimitExceeded only if the budget
/// has no room for a rank of 1.
[[nodiscard]] SweepOutcome run_sweeps(Device& device, const Circuit& circuit, SvdOptions options,
                                      std::uint64_t budget_bytes);

/// By how much the chain contradicts its own two figures, when it is compared with the whole state
/// vector. Only rounding, if it is right.
[[nodiscard]] double sweep_residual(const Circuit& circuit, const Chain& chain);

}  // namespace peakmark::tensor
