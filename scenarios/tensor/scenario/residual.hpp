#pragma once

#include <cmath>
#include <vector>

#include "host_tensor.hpp"

namespace peakmark::tensor {

/// Their elements have modulus 1, so applying them keeps a tensor's norm, on average.
inline std::vector<HostTensor> probes_for(const HostTensor& tensor, const std::string& except) {
  Random random(2);
  std::vector<HostTensor> probes;
  for (std::size_t axis = 0; axis < tensor.modes.size(); ++axis) {
    const std::string mode(1, tensor.modes[axis]);
    if (mode == except) continue;
    probes.push_back(random_tensor(mode, {DataType::float64, {tensor.extents[axis]}}, random));
    for (Complex& value : probes.back().values) value = std::polar(1.0, value.real() * M_PI);
  }
  return probes;
}

inline HostTensor apply(const std::vector<HostTensor>& probes, std::vector<HostTensor> tensors) {
  tensors.insert(tensors.end(), probes.begin(), probes.end());
  return contract_on_host(std::move(tensors));
}

/// How far a result is from right, as a share of its norm. It applies both sides to random vectors,
/// so it costs only as much as the tensors are large. An SVD must not absorb to the left.
inline double probe_residual(const Operation& operation, std::vector<HostTensor> inputs,
                             const Result& result) {
  const std::vector<std::string> modes = output_modes(operation);
  const HostTensor left = download(result.outputs[0], modes[0]);
  if (operation.kind == Operation::Kind::contract) {
    const std::vector<HostTensor> probes = probes_for(left, "");
    return distance(apply(probes, std::move(inputs)), apply(probes, {left})) / norm(left);
  }

  const char bond = modes[0][modes[0].find_first_of(modes[1])];
  HostTensor right = download(result.outputs[1], modes[1]);
  if (operation.kind != Operation::Kind::qr && operation.options.absorb == Absorb::neither) {
    right = scaled(std::move(right), bond, result.singular_values);
  }
  double error = 0;
  if (inputs.size() == 1) {
    const double kept = std::sqrt(1 - result.truncation_error * result.truncation_error);
    error += std::abs(norm(right) - kept * norm(inputs[0]));
  }

  // Truncated or not, the left factor is an isometry that projects the whole on the right one.
  const std::vector<HostTensor> probes = probes_for(right, {bond});
  const HostTensor whole = apply(probes, std::move(inputs));
  const HostTensor on_bond = apply(probes, {right});
  const HostTensor rebuilt = contract_on_host({left, on_bond});
  error += distance(contract_on_host({conjugated(left), whole}), on_bond);
  error += std::abs(norm(rebuilt) - norm(on_bond));
  if (result.truncation_error == 0) error += distance(rebuilt, whole);
  return error / norm(right);
}

}  // namespace peakmark::tensor
