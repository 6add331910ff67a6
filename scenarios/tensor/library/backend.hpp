// What a back end gives the planner: a few routines on dense column-major matrices, and the
// workspace of each. A routine allocates no device memory; that is what makes a plan a bound.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <peakmark/tensor.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gather.hpp"

namespace peakmark::tensor {

/// A pointer or a cl_mem. Null for a workspace of no bytes.
using Buffer = void*;

struct Matrix {
  DataType type;
  std::uint64_t rows;
  std::uint64_t columns;
};

/// C = A B, where C is m by n. A transposed operand is not conjugated.
struct Product {
  DataType type;
  std::uint64_t m;
  std::uint64_t n;
  std::uint64_t k;
  bool is_a_transposed;
  bool is_b_transposed;

  [[nodiscard]] std::uint64_t a_rows() const { return is_a_transposed ? k : m; }
  [[nodiscard]] std::uint64_t b_rows() const { return is_b_transposed ? n : k; }
};

struct TypedGather {
  DataType type;
  Gather how;
};

struct Workspace {
  std::uint64_t bytes = 0;
  std::string obstacle;  ///< As in Plan.
};

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Throws Unavailable if the device cannot compute in this type.
  virtual void require(DataType /*type*/) const {}
  /// What its libraries hold on the device for as long as it is open.
  [[nodiscard]] virtual std::uint64_t resident_bytes() const { return 0; }
  [[nodiscard]] virtual std::uint64_t max_buffer_bytes() const { return kMaxSizeBytes; }
  /// All the memory of the device.
  [[nodiscard]] virtual std::uint64_t total_bytes() const { return kMaxSizeBytes; }

  [[nodiscard]] virtual Buffer allocate(std::uint64_t bytes) = 0;
  /// The memory is free when this returns, not at some later time.
  virtual void release(Buffer buffer) noexcept = 0;
  virtual void write(Buffer target, std::span<const std::byte> source) = 0;
  virtual void read(Buffer source, std::span<std::byte> target) = 0;
  /// Waits for the routines, and throws if one failed.
  virtual void finish() {}

  virtual void gather(const TypedGather& shape, Buffer source, Buffer scale, Buffer target) = 0;

  [[nodiscard]] virtual Workspace multiply_workspace(const Product& shape) const = 0;
  virtual void multiply(const Product& shape, Buffer a, Buffer b, Buffer c, Buffer work) = 0;

  /// geqrf: leaves R and Householder reflectors in `a`, and their factors in `tau`.
  [[nodiscard]] virtual Workspace reflect_workspace(const Matrix& shape) const = 0;
  virtual void reflect(const Matrix& shape, Buffer a, Buffer tau, Buffer work) = 0;

  /// ungqr, for rows >= columns: turns the reflectors into Q.
  [[nodiscard]] virtual Workspace form_q_workspace(const Matrix& shape) const = 0;
  virtual void form_q(const Matrix& shape, Buffer a, Buffer tau, Buffer work) = 0;

  /// The thin SVD, for rows >= columns. It destroys `a`. `s` is real, with the largest first.
  [[nodiscard]] virtual Workspace svd_workspace(const Matrix& shape) const = 0;
  virtual void svd(const Matrix& shape, Buffer a, Buffer u, Buffer s, Buffer vh, Buffer work) = 0;

  /// The same in less memory, and it may be slower: it leaves U in `a`. Empty if there is none.
  [[nodiscard]] virtual std::optional<Workspace> svd_in_place_workspace(
      const Matrix& /*shape*/) const {
    return std::nullopt;
  }
  virtual void svd_in_place(const Matrix& /*shape*/, Buffer /*a*/, Buffer /*s*/, Buffer /*vh*/,
                            Buffer /*work*/) {}
};

[[noreturn]] inline void throw_not_finite() {
  throw std::domain_error("Cannot take the SVD of a tensor that holds a NaN or an infinity.");
}

/// Calls `function` with a zero of the type.
template <typename Function>
auto with_type(DataType type, const Function& function) {
  if (!is_complex(type)) return is_double(type) ? function(double{}) : function(float{});
  return is_double(type) ? function(std::complex<double>{}) : function(std::complex<float>{});
}

/// The first `count` reals of a buffer, in the precision of `type`. Throws unless they are finite.
[[nodiscard]] inline std::vector<double> read_reals(Backend& backend, DataType type, Buffer buffer,
                                                    std::uint64_t count) {
  std::vector<double> values(count);
  if (is_double(type)) {
    backend.read(buffer, std::as_writable_bytes(std::span(values)));
  } else {
    std::vector<float> singles(count);
    backend.read(buffer, std::as_writable_bytes(std::span(singles)));
    std::ranges::copy(singles, values.begin());
  }
  if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) throw_not_finite();
  return values;
}

/// Throws Unavailable, or std::invalid_argument for a name that is no back end's.
[[nodiscard]] std::unique_ptr<Backend> load_backend(std::string_view name, std::size_t index);

}  // namespace peakmark::tensor

/// Each back end is a module that defines this. The caller owns the result.
extern "C" peakmark::tensor::Backend* peakmark_tensor_open(std::size_t index);
