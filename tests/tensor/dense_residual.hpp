#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "host_tensor.hpp"

namespace peakmark::tensor {

/// The largest element of F^H F - I, where F's columns run along the bond.
inline double distance_from_isometry(const HostTensor& factor, char bond) {
  HostTensor adjoint = conjugated(factor);
  std::ranges::replace(adjoint.modes, bond, '*');
  const HostTensor gram = contract_on_host({adjoint, factor});
  double worst = 0;
  for (std::size_t i = 0; i < gram.values.size(); ++i) {
    const double error = std::abs(gram.values[i] - (i % (gram.extents[0] + 1) == 0 ? 1.0 : 0.0));
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  return worst;
}

/// Rebuilds the whole tensor. It must be as far from the inputs' as the result says, and each
/// factor that should be an isometry must be one. Gives the sum of the errors.
inline double dense_residual(const Operation& operation, const std::vector<HostTensor>& inputs,
                             const Result& result) {
  const std::vector<std::string> modes = output_modes(operation);
  const HostTensor whole = contract_on_host(inputs);
  const double size = norm(whole) == 0 ? 1 : norm(whole);
  HostTensor left = download(result.outputs[0], modes[0]);
  if (operation.kind == Operation::Kind::contract) return distance(whole, left) / size;

  const HostTensor right = download(result.outputs[1], modes[1]);
  const char bond = modes[0][modes[0].find_first_of(modes[1])];
  const Absorb absorb =
      operation.kind == Operation::Kind::qr ? Absorb::right : operation.options.absorb;
  double error = 0;
  if (absorb != Absorb::left) error += distance_from_isometry(left, bond);
  if (absorb != Absorb::right) error += distance_from_isometry(right, bond);
  if (absorb == Absorb::neither) left = scaled(left, bond, result.singular_values);
  const double missing = distance(whole, contract_on_host({left, right})) / size;
  return error + std::abs(missing - result.truncation_error);
}

}  // namespace peakmark::tensor
