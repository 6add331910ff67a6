// Tensors on the host, and plain loops over them that share no code with the library: the
// reference that its results are checked against.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <peakmark/tensor.hpp>
#include <random>
#include <sstream>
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

inline bool has(const HostTensor& tensor, char mode) {
  return tensor.modes.find(mode) != std::string::npos;
}

inline std::uint64_t extent_of(const HostTensor& tensor, char mode) {
  return tensor.extents.at(tensor.modes.find(mode));
}

inline std::uint64_t stride_of(const HostTensor& tensor, char mode) {
  std::uint64_t stride = 1;
  for (std::size_t axis = 0; tensor.modes.at(axis) != mode; ++axis) stride *= tensor.extents[axis];
  return stride;
}

/// Where each combination of the modes' indices lies in the values; the first varies fastest.
inline std::vector<std::uint64_t> offsets(const HostTensor& tensor, const std::string& modes) {
  std::vector<std::uint64_t> all = {0};
  for (const char mode : modes) {
    const std::size_t before = all.size();
    const std::uint64_t stride = stride_of(tensor, mode);
    all.resize(before * extent_of(tensor, mode));
    for (std::size_t i = before; i < all.size(); ++i) all[i] = all[i - before] + stride;
  }
  return all;
}

inline HostTensor contract_pair(const HostTensor& a, const HostTensor& b) {
  std::string summed;
  std::string rows;
  std::string columns;
  for (const char mode : a.modes) (has(b, mode) ? summed : rows) += mode;
  for (const char mode : b.modes) {
    if (!has(a, mode)) columns += mode;
  }
  HostTensor result{rows + columns};
  for (const char mode : result.modes) {
    result.extents.push_back(extent_of(has(a, mode) ? a : b, mode));
  }

  const std::vector<std::uint64_t> in_a = offsets(a, summed);
  const std::vector<std::uint64_t> in_b = offsets(b, summed);
  const std::vector<std::uint64_t> row_starts = offsets(a, rows);
  for (const std::uint64_t column : offsets(b, columns)) {
    for (const std::uint64_t row : row_starts) {
      Complex& total = result.values.emplace_back();
      for (std::size_t k = 0; k < in_a.size(); ++k) {
        total += a.values[row + in_a[k]] * b.values[column + in_b[k]];
      }
    }
  }
  return result;
}

/// The products that a pair takes. An outer product comes last of all.
inline double cost_of(const HostTensor& a, const HostTensor& b) {
  if (a.modes.find_first_of(b.modes) == std::string::npos) {
    return std::numeric_limits<double>::infinity();
  }
  auto cost = static_cast<double>(a.values.size());
  for (const char mode : b.modes) {
    if (!has(a, mode)) cost *= static_cast<double>(extent_of(b, mode));
  }
  return cost;
}

inline std::vector<std::string> split(const std::string& text) {
  std::vector<std::string> tensors;
  std::istringstream list(text + ',');
  for (std::string modes; std::getline(list, modes, ',');) tensors.push_back(modes);
  return tensors;
}

/// Parts from -1 to 1, which every data type holds exactly.
inline HostTensor random_tensor(const std::string& modes, const Shape& shape, Random& random) {
  const auto part = [&] { return static_cast<double>(random() >> 44) * 0x1p-19 - 1; };
  HostTensor tensor{modes, shape.extents};
  tensor.values.resize(shape.bytes() / element_bytes(shape.type));
  for (Complex& value : tensor.values) value = {part(), is_complex(shape.type) ? part() : 0};
  return tensor;
}

inline std::vector<std::byte> pack(const HostTensor& tensor, DataType type) {
  const std::size_t size = element_bytes(type);
  std::vector<std::byte> bytes(tensor.values.size() * size);
  for (std::size_t i = 0; i < tensor.values.size(); ++i) {
    // A complex number starts with its real part.
    const std::complex<float> single(tensor.values[i]);
    const void* const value = &tensor.values[i];
    std::memcpy(&bytes[i * size], is_double(type) ? value : &single, size);
  }
  return bytes;
}

inline Tensor upload(Device& device, const HostTensor& tensor, DataType type) {
  return device.upload({type, tensor.extents}, pack(tensor, type));
}

inline HostTensor download(const Tensor& tensor, const std::string& modes) {
  const Shape& shape = tensor.shape();
  std::vector<std::byte> bytes(shape.bytes());
  tensor.download(bytes);
  const std::size_t size = element_bytes(shape.type);
  HostTensor result{modes, shape.extents, std::vector<Complex>(bytes.size() / size)};
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    std::complex<float> single;
    void* const value = &result.values[i];
    std::memcpy(is_double(shape.type) ? value : &single, &bytes[i * size], size);
    if (!is_double(shape.type)) result.values[i] = single;
  }
  return result;
}

/// Sums over each mode that two of the tensors share.
inline HostTensor contract_on_host(std::vector<HostTensor> tensors) {
  while (tensors.size() > 1) {
    std::size_t first = 0;
    std::size_t second = 1;
    for (std::size_t j = 1; j < tensors.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        if (cost_of(tensors[i], tensors[j]) >= cost_of(tensors[first], tensors[second])) continue;
        first = i;
        second = j;
      }
    }
    tensors[first] = contract_pair(tensors[first], tensors[second]);
    tensors.erase(tensors.begin() + static_cast<std::ptrdiff_t>(second));
  }
  return std::move(tensors.front());
}

inline HostTensor in_order(const HostTensor& tensor, const std::string& modes) {
  HostTensor result{modes};
  for (const char mode : modes) result.extents.push_back(extent_of(tensor, mode));
  for (const std::uint64_t at : offsets(tensor, modes)) result.values.push_back(tensor.values[at]);
  return result;
}

inline HostTensor conjugated(HostTensor tensor) {
  for (Complex& value : tensor.values) value = std::conj(value);
  return tensor;
}

/// Multiplies each slice along a mode by its own factor.
inline HostTensor scaled(HostTensor tensor, char mode, const std::vector<double>& factors) {
  const std::uint64_t stride = stride_of(tensor, mode);
  const std::uint64_t extent = extent_of(tensor, mode);
  for (std::size_t i = 0; i < tensor.values.size(); ++i) {
    tensor.values[i] *= factors.at(i / stride % extent);
  }
  return tensor;
}

/// The Frobenius norm.
inline double norm(const HostTensor& tensor) {
  double squares = 0;
  for (const Complex& value : tensor.values) squares += std::norm(value);
  return std::sqrt(squares);
}

/// The two tensors' modes may differ in order.
inline double distance(const HostTensor& a, const HostTensor& b) {
  HostTensor difference = in_order(b, a.modes);
  if (difference.extents != a.extents || a.modes.size() != b.modes.size()) {
    return std::numeric_limits<double>::infinity();
  }
  for (std::size_t i = 0; i < a.values.size(); ++i) difference.values[i] -= a.values[i];
  return norm(difference);
}

/// The tensors on one side of an expression: "ab,bc->ac" has the inputs "ab" and "bc".
inline std::vector<std::string> input_modes(const Operation& operation) {
  return split(operation.expression.substr(0, operation.expression.find("->")));
}

inline std::vector<std::string> output_modes(const Operation& operation) {
  return split(operation.expression.substr(operation.expression.find("->") + 2));
}

}  // namespace peakmark::tensor
