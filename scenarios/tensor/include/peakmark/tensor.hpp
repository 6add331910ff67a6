// Contractions, QR and SVD that know their device memory before they run: docs/tensor.md.
// Link peakmark::tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <peakmark/budget.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark::tensor {

enum class DataType { float32, float64, complex64, complex128 };

[[nodiscard]] constexpr bool is_complex(DataType type) {
  return type == DataType::complex64 || type == DataType::complex128;
}
[[nodiscard]] constexpr bool is_double(DataType type) {
  return type == DataType::float64 || type == DataType::complex128;
}
[[nodiscard]] constexpr std::size_t real_bytes(DataType type) { return is_double(type) ? 8 : 4; }
[[nodiscard]] constexpr std::size_t element_bytes(DataType type) {
  return real_bytes(type) * (is_complex(type) ? 2 : 1);
}

/// Elements are dense, and the first mode varies fastest, as in LAPACK.
struct Shape {
  DataType type = DataType::float64;
  std::vector<std::uint64_t> extents;

  /// Throws std::overflow_error, or std::invalid_argument for an extent of 0.
  [[nodiscard]] std::uint64_t bytes() const;
  bool operator==(const Shape&) const = default;
};

/// Which factor of an SVD is multiplied by the singular values.
enum class Absorb { neither, left, right };

struct SvdOptions {
  std::uint64_t max_rank = 0;  ///< 0 keeps them all.
  double cutoff = 0;           ///< Drops singular values below this share of the largest.
  Absorb absorb = Absorb::neither;
};

/// An expression names each mode with a letter, as einsum does.
struct Operation {
  enum class Kind { contract, qr, svd, contract_decompose };

  Kind kind = Kind::contract;
  std::string expression;
  SvdOptions options;
};

/// Two or three tensors into one: "ab,bc->ac".
[[nodiscard]] inline Operation contract(std::string expression) {
  return {Operation::Kind::contract, std::move(expression), {}};
}
/// One tensor into Q and R, joined by a new mode: "lsr->lsx,xr".
[[nodiscard]] inline Operation qr(std::string expression) {
  return {Operation::Kind::qr, std::move(expression), {}};
}
/// One tensor into U and the conjugate transpose of V: "lstr->lsx,xtr".
[[nodiscard]] inline Operation svd(std::string expression, SvdOptions options = {}) {
  return {Operation::Kind::svd, std::move(expression), options};
}
/// A contraction, and then the SVD of its result: "lsm,mtr,stuv->lux,xvr".
[[nodiscard]] inline Operation contract_decompose(std::string expression, SvdOptions options = {}) {
  return {Operation::Kind::contract_decompose, std::move(expression), options};
}

/// Bytes that are live at one time.
struct Parts {
  std::uint64_t inputs = 0;
  std::uint64_t working_copies = 0;  ///< Reordered, or given to a routine that overwrites them.
  std::uint64_t intermediates = 0;   ///< Partial products, and factors before truncation.
  std::uint64_t outputs = 0;
  std::uint64_t workspace = 0;  ///< What the back end's libraries need.

  /// Throws std::overflow_error.
  [[nodiscard]] std::uint64_t total() const;
};

struct Plan {
  struct Step {
    std::string name;
    Parts parts;
  };

  /// The upper bound, with the inputs and the outputs: the total of the largest step.
  std::uint64_t bytes = 0;
  Parts parts;  ///< Of the largest step.
  std::vector<Step> steps;
  std::vector<Shape> outputs;  ///< A cutoff may make the new mode shorter.
  /// Why the back end could not run this whatever the budget. Empty if it knows no reason.
  std::string obstacle;

  /// Throws MemoryLimitExceeded unless it fits. A budget of 0 is none.
  void require(std::uint64_t budget_bytes) const {
    if (budget_bytes != 0 && bytes > budget_bytes) throw MemoryLimitExceeded(bytes, budget_bytes);
  }
};

/// The back end was not built, or has no device, or the device lacks the data type.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Allocation;
class Memory;

/// Never changes once it is made. Copies share the memory, which may outlive its Device.
class Tensor {
 public:
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// `elements` must have exactly shape().bytes() bytes.
  void download(std::span<std::byte> elements) const;

 private:
  friend class Device;
  Tensor(Shape shape, std::shared_ptr<const Allocation> allocation)
      : shape_(std::move(shape)), allocation_(std::move(allocation)) {}

  Shape shape_;
  std::shared_ptr<const Allocation> allocation_;
};

struct Result {
  std::vector<Tensor> outputs;
  std::vector<double> singular_values;  ///< Those that were kept, largest first.
  /// The Frobenius norm of what truncation dropped, as a share of the whole's.
  double truncation_error = 0;
};

/// What the tensors and the operations of one Device have requested.
struct Usage {
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t allocations = 0;
};

/// A Device and its tensors are for one thread at a time.
class Device {
 public:
  /// `backend` is "cpu", "opencl" or "cuda". OpenCL's GPUs come first. Throws Unavailable.
  explicit Device(std::string_view backend, std::size_t index = 0);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] Usage usage() const;

  /// `elements` must have exactly shape.bytes() bytes.
  [[nodiscard]] Tensor upload(const Shape& shape, std::span<const std::byte> elements);

  /// Allocates nothing on the device. Throws std::invalid_argument for an expression that does not
  /// suit the shapes, and std::overflow_error for a size of 2^63 bytes or more.
  /// An SVD that is too large for the device, or for a budget that is not 0, is planned in place,
  /// which needs less memory and may take longer. `run` makes the same choice.
  [[nodiscard]] Plan plan(const Operation& operation, const std::vector<Shape>& inputs,
                          std::uint64_t budget_bytes = 0) const;

  /// Before it allocates, throws MemoryLimitExceeded if the plan is above a budget that is not 0,
  /// and std::length_error if it has an obstacle. Whatever happens, the inputs stay as they were.
  [[nodiscard]] Result run(const Operation& operation, const std::vector<Tensor>& inputs,
                           std::uint64_t budget_bytes = 0);

 private:
  std::shared_ptr<Memory> memory_;
};

}  // namespace peakmark::tensor
