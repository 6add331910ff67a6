// Tensors on the host, and plain loops over them that share no code with the library: the
// reference that its results are checked against.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <peakmark/tensor.hpp>
#include <random>
#include <string>
#include <vector>

namespace peakmark::tensor {

using Complex = std::complex<double>;
using Random = std::mt19937_64;

struct HostTensor {
  std::string modes;
  std::vector<std::uint64_t> extents;
  std::vector<Complex> values;
};

/// Parts from -1 to 1, which every data type holds exactly.
[[nodiscard]] HostTensor random_tensor(const std::string& modes, const Shape& shape,
                                       Random& random);

[[nodiscard]] std::vector<std::byte> pack(const HostTensor& tensor, DataType type);
[[nodiscard]] Tensor upload(Device& device, const HostTensor& tensor, DataType type);
[[nodiscard]] HostTensor download(const Tensor& tensor, const std::string& modes);

/// Sums over each mode that two of the tensors share.
[[nodiscard]] HostTensor contract_on_host(std::vector<HostTensor> tensors);

[[nodiscard]] HostTensor in_order(const HostTensor& tensor, const std::string& modes);
[[nodiscard]] HostTensor conjugated(HostTensor tensor);
/// Multiplies each slice along a mode by its own factor.
[[nodiscard]] HostTensor scaled(HostTensor tensor, char mode, const std::vector<double>& factors);

/// Frobenius norms. The two tensors' modes may differ in order.
[[nodiscard]] double norm(const HostTensor& tensor);
[[nodiscard]] double distance(const HostTensor& a, const HostTensor& b);

/// The tensors on one side of an expression: "ab,bc->ac" has the inputs "ab" and "bc".
[[nodiscard]] std::vector<std::string> input_modes(const Operation& operation);
[[nodiscard]] std::vector<std::string> output_modes(const Operation& operation);

}  // namespace peakmark::tensor
