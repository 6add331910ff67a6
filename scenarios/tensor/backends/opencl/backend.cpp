// CLBlast for products, and kernels.cl for the rest.

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <thread>

#include "library/backend.hpp"
#include "library/checked.hpp"
#include "queue.hpp"

namespace peakmark::tensor {
namespace {

constexpr int kMaxJacobiSweeps = 100;
constexpr std::uint64_t kMaxGatherGroups = 4096;
constexpr std::uint64_t kMaxClblastElements = std::numeric_limits<int>::max();
constexpr std::uint64_t kMaxClblastPadding = 512;  // Above every tile size that it is tuned to.

cl_mem memory_of(Buffer buffer) { return static_cast<cl_mem>(buffer); }

clblast::Transpose transpose(bool is_transposed) {
  return is_transposed ? clblast::Transpose::kYes : clblast::Transpose::kNo;
}

void call_clblast(DataType type, const char* name, const auto& function) {
  check_opencl(static_cast<cl_int>(with_type(type, function)), name);
}

class OpenclBackend final : public Backend {
 public:
  explicit OpenclBackend(std::size_t index) : queue_(index) {}

  [[nodiscard]] std::string name() const override {
    return queue_.device().getInfo<CL_DEVICE_NAME>();
  }
  void require(DataType type) const override {
    if (!is_double(type) || queue_.device().getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0) return;
    throw Unavailable(name() + " has no double precision. Use float32 or complex64.");
  }
  [[nodiscard]] std::uint64_t max_buffer_bytes() const override {
    return queue_.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  }
  [[nodiscard]] std::uint64_t total_bytes() const override {
    return queue_.device().getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>();
  }

  Buffer allocate(std::uint64_t bytes) override {
    cl_int status = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(queue_.context(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    check_opencl(status, "clCreateBuffer");
    return memory;
  }

  /// A driver may drop a finished command's references a moment after clFinish returns. The next
  /// buffer would then overlap this one, and the peak would pass the plan.
  void release(Buffer buffer) noexcept override {
    clFinish(queue_.handle());
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    cl_uint references = 0;
    while (clGetMemObjectInfo(memory_of(buffer), CL_MEM_REFERENCE_COUNT, sizeof references,
                              &references, nullptr) == CL_SUCCESS &&
           references > 1 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
    clReleaseMemObject(memory_of(buffer));
  }

  void write(Buffer target, std::span<const std::byte> source) override {
    check_opencl(clEnqueueWriteBuffer(queue_.handle(), memory_of(target), CL_TRUE, 0, source.size(),
                                      source.data(), 0, nullptr, nullptr),
                 "clEnqueueWriteBuffer");
  }
  void read(Buffer source, std::span<std::byte> target) override {
    check_opencl(clEnqueueReadBuffer(queue_.handle(), memory_of(source), CL_TRUE, 0, target.size(),
                                     target.data(), 0, nullptr, nullptr),
                 "clEnqueueReadBuffer");
  }
  void finish() override { check_opencl(clFinish(queue_.handle()), "clFinish"); }

  void gather(const TypedGather& shape, Buffer source, Buffer scale, Buffer target) override {
    const std::uint64_t groups = shape.how.elements / queue_.group_size() + 1;
    queue_.launch(shape.type, "gather", std::min(groups, kMaxGatherGroups), shape.how, source,
                  scale, target);
  }

  [[nodiscard]] Workspace multiply_workspace(const Product& shape) const override {
    const std::uint64_t m = sum({shape.m, kMaxClblastPadding});
    const std::uint64_t n = sum({shape.n, kMaxClblastPadding});
    const std::uint64_t k = sum({shape.k, kMaxClblastPadding});
    const std::string obstacle = "CLBlast cannot index a buffer of 2^31 elements or more.";
    // At most it pads a copy of each matrix. That must do where its own arithmetic would wrap.
    const std::uint64_t most = product(
        {sum({product({m, k}), product({k, n}), product({m, n})}), element_bytes(shape.type)});
    if (shape.m * shape.n > kMaxSizeBytes / shape.k) return {most, obstacle};

    std::size_t bytes = 0;
    cl_command_queue queue = queue_.handle();
    call_clblast(shape.type, "CLBlast's GemmTempBufferSize", [&]<typename T>(T) {
      return clblast::GemmTempBufferSize<T>(
          clblast::Layout::kColMajor, transpose(shape.is_a_transposed),
          transpose(shape.is_b_transposed), shape.m, shape.n, shape.k, 0, shape.a_rows(), 0,
          shape.b_rows(), 0, shape.m, &queue, bytes);
    });
    const std::uint64_t largest = std::max({shape.m * shape.k, shape.k * shape.n, shape.m * shape.n,
                                            std::uint64_t{bytes / element_bytes(shape.type)}});
    return {bytes, largest > kMaxClblastElements ? obstacle : ""};
  }
  void multiply(const Product& shape, Buffer a, Buffer b, Buffer c, Buffer work) override {
    cl_command_queue queue = queue_.handle();
    call_clblast(shape.type, "CLBlast's Gemm", [&]<typename T>(T zero) {
      return clblast::Gemm<T>(clblast::Layout::kColMajor, transpose(shape.is_a_transposed),
                              transpose(shape.is_b_transposed), shape.m, shape.n, shape.k, T{1},
                              memory_of(a), 0, shape.a_rows(), memory_of(b), 0, shape.b_rows(),
                              zero, memory_of(c), 0, shape.m, &queue, nullptr, memory_of(work));
    });
  }

  [[nodiscard]] Workspace reflect_workspace(const Matrix& /*shape*/) const override { return {}; }
  void reflect(const Matrix& shape, Buffer a, Buffer tau, Buffer /*work*/) override {
    const auto [type, m, n] = shape;
    for (std::uint64_t j = 0; j < std::min(m, n); ++j) {
      queue_.launch(type, "make_reflector", 1, m, j, a, tau);
      queue_.launch(type, "apply_reflector", n - j - 1, m, j, cl_int{1}, a, tau);
    }
  }

  [[nodiscard]] Workspace form_q_workspace(const Matrix& /*shape*/) const override { return {}; }
  void form_q(const Matrix& shape, Buffer a, Buffer tau, Buffer /*work*/) override {
    const auto [type, m, n] = shape;
    for (std::uint64_t j = n; j-- > 0;) {
      queue_.launch(type, "apply_reflector", n - j - 1, m, j, cl_int{0}, a, tau);
      queue_.launch(type, "expand_reflector", 1, m, j, a, tau);
    }
  }

  /// It holds a flag, then the order of the columns, and then their reflectors' factors.
  [[nodiscard]] Workspace svd_workspace(const Matrix& shape) const override {
    return {product({shape.columns, element_bytes(shape.type)})};
  }
  void svd(const Matrix& shape, Buffer a, Buffer u, Buffer s, Buffer vh, Buffer work) override {
    const auto [type, m, n] = shape;
    int exponent = 0;
    std::frexp(std::ranges::max(measure_columns(shape, a, s, false)), &exponent);
    queue_.launch(type, "start_jacobi", n, m, n, cl_int{-exponent}, a, vh);
    orthogonalise(shape, a, vh, work);

    const std::vector<double> norms = measure_columns(shape, a, s, true);
    std::vector<cl_uint> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](cl_uint x, cl_uint y) { return norms[x] > norms[y]; });
    std::vector<double> values(n);
    for (std::size_t i = 0; i < n; ++i) values[i] = std::ldexp(norms[order[i]], exponent);
    write_reals(type, s, values);
    write(work, std::as_bytes(std::span(order)));
    queue_.launch(type, "sort_columns", n, m, work, a, u);
    queue_.launch(type, "sort_columns", n, n, work, vh, a);

    // Dividing by the norms would give no U where they are zero. A QR gives one at any rank.
    reflect(shape, u, work, nullptr);
    queue_.launch(type, "write_adjoint", n, m, n, u, a, vh);
    form_q(shape, u, work, nullptr);
  }

 private:
  std::vector<double> measure_columns(const Matrix& shape, Buffer a, Buffer sizes,
                                      bool wants_norm) {
    queue_.launch(shape.type, "measure_columns", shape.columns, shape.rows, cl_int{wants_norm}, a,
                  sizes);
    return read_reals(*this, shape.type, sizes, shape.columns);
  }

  void write_reals(DataType type, Buffer target, const std::vector<double>& values) {
    if (is_double(type)) return write(target, std::as_bytes(std::span(values)));
    const std::vector<float> singles(values.begin(), values.end());
    write(target, std::as_bytes(std::span(singles)));
  }

  void orthogonalise(const Matrix& shape, Buffer a, Buffer v, Buffer flag) {
    const auto [type, m, n] = shape;
    const std::uint64_t pairs = (n + 1) / 2;
    for (int sweep = 0; sweep < kMaxJacobiSweeps; ++sweep) {
      cl_int has_rotated = 0;
      write(flag, std::as_bytes(std::span(&has_rotated, 1)));
      for (std::uint64_t turn = 0; turn < 2 * pairs - 1; ++turn) {
        queue_.launch(type, "jacobi_round", pairs, m, n, turn, a, v, flag);
      }
      read(flag, std::as_writable_bytes(std::span(&has_rotated, 1)));
      if (has_rotated == 0) return;
    }
    throw std::runtime_error("The Jacobi SVD did not converge. Try another back end.");
  }

  Queue queue_;
};

}  // namespace
}  // namespace peakmark::tensor

peakmark::tensor::Backend* peakmark_tensor_open(std::size_t index) {
  return new peakmark::tensor::OpenclBackend(index);
}
