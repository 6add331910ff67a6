// Sweeps of two-site gates over a chain of qubits, held as a matrix product state, within a budget.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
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

struct Chain {
  std::vector<HostTensor> sites;  ///< Each has a left bond, a qubit and a right bond.
  double dropped_weight = 0;      ///< The squared norm that truncations took, of an initial 1.
  double distance_bound = 0;      ///< The sum of their norms: it is no farther from exact.

  [[nodiscard]] std::uint64_t largest_bond() const {
    std::uint64_t largest = 1;
    for (const HostTensor& site : sites) largest = std::max(largest, site.extents[2]);
    return largest;
  }
};

struct SweepOutcome {
  Chain chain;
  std::uint64_t retries = 0;
  std::uint64_t planned_bytes = 0;  ///< Of the largest update that ran.
};

inline constexpr const char* kUpdate = "lsm,mtr,stuv->lux,xvr";
inline constexpr double kGateStrength = 0.25;  // Near the identity, so that singular values decay.

inline HostTensor random_unitary(DataType type, Random& random) {
  HostTensor gate = random_tensor("stuv", {type, {2, 2, 2, 2}}, random);
  const auto at = [&](int row, int column) -> Complex& { return gate.values[row + 4 * column]; };
  for (int j = 0; j < 4; ++j) {
    for (int i = 0; i < 4; ++i) at(i, j) = kGateStrength * at(i, j) + (i == j ? 1.0 : 0.0);
    for (int earlier = 0; earlier < j; ++earlier) {
      Complex overlap = 0;
      for (int i = 0; i < 4; ++i) overlap += std::conj(at(i, earlier)) * at(i, j);
      for (int i = 0; i < 4; ++i) at(i, j) -= overlap * at(i, earlier);
    }
    double squares = 0;
    for (int i = 0; i < 4; ++i) squares += std::norm(at(i, j));
    for (int i = 0; i < 4; ++i) at(i, j) /= std::sqrt(squares);
  }
  return gate;
}

/// Gives the bytes that were planned.
inline std::uint64_t update(Device& device, DataType type, const Gate& gate,
                            const SvdOptions& options, std::uint64_t budget_bytes, Chain& chain) {
  HostTensor& left = chain.sites[gate.site];
  HostTensor& right = chain.sites[gate.site + 1];
  const Operation operation = contract_decompose(kUpdate, options);
  // The budget covers the inputs too, so ask before uploading them.
  const Plan plan = device.plan(
      operation, {{type, left.extents}, {type, right.extents}, {type, gate.unitary.extents}},
      budget_bytes);
  plan.require(budget_bytes);
  const Result result = device.run(
      operation,
      {upload(device, left, type), upload(device, right, type), upload(device, gate.unitary, type)},
      budget_bytes);
  left = download(result.outputs[0], "lsr");
  right = download(result.outputs[1], "lsr");

  // Every other site is an isometry, so an update's error is the whole state's.
  const double dropped = result.truncation_error * std::sqrt(1 - chain.dropped_weight);
  chain.dropped_weight += dropped * dropped;
  chain.distance_bound += dropped;
  return plan.bytes;
}

inline HostTensor exact_state(const Circuit& circuit) {
  const std::uint64_t size = std::uint64_t{1} << circuit.sites;
  HostTensor state{"a", {size}, std::vector<Complex>(size)};
  state.values[0] = 1;
  for (const std::vector<Gate>& sweep : circuit.sweeps) {
    for (const auto& [site, unitary] : sweep) {
      for (std::uint64_t base = 0; base < size; ++base) {
        if ((base >> site & 3) != 0) continue;
        Complex after[4] = {};
        for (std::uint64_t i = 0; i < 16; ++i) {
          after[i / 4] += unitary.values[i] * state.values[base | i % 4 << site];
        }
        for (std::uint64_t i = 0; i < 4; ++i) state.values[base | i << site] = after[i];
      }
    }
  }
  return state;
}

inline HostTensor expanded(const Chain& chain) {
  HostTensor state{"al", {1, 1}, {1}};
  for (const HostTensor& site : chain.sites) {
    const std::vector<std::uint64_t> extents = {state.extents[0] * 2, site.extents[2]};
    state = {"al", extents, contract_on_host({std::move(state), site}).values};
  }
  return {"a", {state.values.size()}, state.values};
}

/// Random gates, and enough of them and of sites that the middle bond would outgrow `bond`.
inline Circuit make_circuit(DataType type, std::uint64_t bond) {
  const auto half = static_cast<std::size_t>(std::bit_width(bond));
  Circuit circuit{type, 2 * half};
  Random random(1);
  // Each sweep doubles the bonds.
  circuit.sweeps.resize(half + 1);
  for (std::size_t sweep = 0; sweep < circuit.sweeps.size(); ++sweep) {
    for (std::size_t step = 0; step + 1 < circuit.sites; ++step) {
      const std::size_t site = sweep % 2 == 0 ? step : circuit.sites - 2 - step;
      circuit.sweeps[sweep].push_back({site, random_unitary(type, random)});
    }
  }
  return circuit;
}

/// Only the two sites of an update are on the device. Throws MemoryLimitExceeded only if the budget
/// has no room for a rank of 1.
inline SweepOutcome run_sweeps(Device& device, const Circuit& circuit, SvdOptions options,
                               std::uint64_t budget_bytes) {
  SweepOutcome outcome;
  // The chain as it was before each sweep, and now.
  std::vector<Chain> history = {{std::vector(circuit.sites, HostTensor{"lsr", {1, 2, 1}, {1, 0}})}};
  while (history.size() <= circuit.sweeps.size()) {
    const std::size_t sweep = history.size() - 1;
    options.absorb = sweep % 2 == 0 ? Absorb::right : Absorb::left;
    Chain chain = history.back();
    try {
      for (const Gate& gate : circuit.sweeps[sweep]) {
        const std::uint64_t bytes =
            update(device, circuit.type, gate, options, budget_bytes, chain);
        outcome.planned_bytes = std::max(outcome.planned_bytes, bytes);
      }
      history.push_back(std::move(chain));
    } catch (const MemoryLimitExceeded&) {
      // An update's own rank cannot shrink its SVD, whose size is set by the bonds on either side.
      // So the lower rank must apply from before those grew past it.
      if (options.max_rank == 1) throw;
      options.max_rank = std::max<std::uint64_t>(1, chain.largest_bond() * 7 / 8);
      while (history.back().largest_bond() > options.max_rank) history.pop_back();
      ++outcome.retries;
    }
  }
  outcome.chain = std::move(history.back());
  return outcome;
}

/// By how much the chain contradicts its own two figures, when it is compared with the whole state
/// vector. Only rounding, if it is right.
inline double sweep_residual(const Circuit& circuit, const Chain& chain) {
  const HostTensor state = expanded(chain);
  const double excess = distance(state, exact_state(circuit)) - chain.distance_bound;
  return std::abs(norm(state) - std::sqrt(1 - chain.dropped_weight)) + std::max(excess, 0.0);
}

}  // namespace peakmark::tensor
