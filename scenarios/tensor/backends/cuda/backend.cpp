// cuBLAS and cuSOLVER, on the default stream.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "gather_kernel.hpp"
#include "library/backend.hpp"
#include "library/checked.hpp"

namespace peakmark::tensor {
namespace {

/// A cuSOLVER workspace starts with the routine's status. This keeps the rest aligned.
constexpr std::uint64_t kStatusBytes = 256;
constexpr std::uint64_t kMaxInt = std::numeric_limits<int>::max();
/// Where gesvd leaves a factor.
constexpr signed char kApart = 'S';
constexpr signed char kOverInput = 'O';

void check(cudaError_t status, const std::string& call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report it again.
  throw std::runtime_error(call + " failed: " + cudaGetErrorString(status) + ".");
}

void check(cublasStatus_t status, const std::string& call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(call + " failed: " + cublasGetStatusString(status) + ".");
}

void check(cusolverStatus_t status, const std::string& call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw std::runtime_error(call + " failed with cuSOLVER status " + std::to_string(status) +
                           (status == CUSOLVER_STATUS_INVALID_VALUE ? ": is it too large?" : "."));
}

cudaDataType real_type(DataType type) { return is_double(type) ? CUDA_R_64F : CUDA_R_32F; }

cudaDataType cuda_type(DataType type) {
  if (!is_complex(type)) return real_type(type);
  return is_double(type) ? CUDA_C_64F : CUDA_C_32F;
}

/// Every size is below 2^63.
std::int64_t wide(std::uint64_t count) { return static_cast<std::int64_t>(count); }

/// Calls `function` with an element of the type, and the two routines that form its Q.
template <typename Function>
cusolverStatus_t with_ungqr(DataType type, const Function& function) {
  if (type == DataType::float32) {
    return function(float{}, cusolverDnSorgqr_bufferSize, cusolverDnSorgqr);
  }
  if (type == DataType::float64) {
    return function(double{}, cusolverDnDorgqr_bufferSize, cusolverDnDorgqr);
  }
  if (type == DataType::complex64) {
    return function(cuComplex{}, cusolverDnCungqr_bufferSize, cusolverDnCungqr);
  }
  return function(cuDoubleComplex{}, cusolverDnZungqr_bufferSize, cusolverDnZungqr);
}

int find_device(std::size_t index) {
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw Unavailable(std::string("There is no usable CUDA device: ") + cudaGetErrorString(status) +
                      ". It needs an NVIDIA GPU and its driver.");
  }
  if (index < static_cast<std::size_t>(count)) return static_cast<int>(index);
  throw Unavailable("There is no CUDA device " + std::to_string(index) + " among the " +
                    std::to_string(count) + " here.");
}

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return free;
}

/// Makes a device current for a scope, and then gives the application's own back.
class CurrentDevice {
 public:
  explicit CurrentDevice(int device) noexcept : previous_(device) {
    cudaGetDevice(&previous_);
    is_switched_ = previous_ != device && cudaSetDevice(device) == cudaSuccess;
  }
  ~CurrentDevice() {
    if (is_switched_) cudaSetDevice(previous_);
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  int previous_;
  bool is_switched_;
};

template <typename Handle, typename Status>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Status (*)(Handle)>;

template <typename Handle, typename Status>
void create(Owned<Handle, Status>& owner, Status (*make)(Handle*), const char* call) {
  Handle handle = nullptr;
  check(make(&handle), call);
  owner.reset(handle);
}

struct SolverSizes {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
};

void* after_status(Buffer work) { return static_cast<std::byte*>(work) + kStatusBytes; }

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(std::size_t index) : device_(find_device(index)) {
    const CurrentDevice current(device_);
    check(cudaSetDevice(device_), "cudaSetDevice");
    check(cudaGetDeviceProperties(&properties_, device_), "cudaGetDeviceProperties");
    // The libraries take memory for their handles, and have no call that says how much.
    const std::size_t before = free_bytes();
    create(blas_, cublasCreate, "cublasCreate");
    create(solver_, cusolverDnCreate, "cusolverDnCreate");
    create(parameters_, cusolverDnCreateParams, "cusolverDnCreateParams");
    resident_bytes_ = before - std::min(before, free_bytes());
  }
  ~CudaBackend() override {
    const CurrentDevice current(device_);
    parameters_.reset();
    solver_.reset();
    blas_.reset();
  }

  [[nodiscard]] std::string name() const override { return properties_.name; }
  [[nodiscard]] std::uint64_t resident_bytes() const override { return resident_bytes_; }
  [[nodiscard]] std::uint64_t total_bytes() const override { return properties_.totalGlobalMem; }

  Buffer allocate(std::uint64_t bytes) override {
    const CurrentDevice current(device_);
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    return memory;
  }
  void release(Buffer buffer) noexcept override {
    const CurrentDevice current(device_);
    cudaFree(buffer);
  }
  void write(Buffer target, std::span<const std::byte> source) override {
    const CurrentDevice current(device_);
    check(cudaMemcpy(target, source.data(), source.size(), cudaMemcpyHostToDevice), "cudaMemcpy");
  }
  void read(Buffer source, std::span<std::byte> target) override {
    const CurrentDevice current(device_);
    check(cudaMemcpy(target.data(), source, target.size(), cudaMemcpyDeviceToHost), "cudaMemcpy");
  }
  void finish() override {
    const CurrentDevice current(device_);
    check(cudaStreamSynchronize(nullptr), "A CUDA kernel");
  }

  void gather(const TypedGather& shape, Buffer source, Buffer scale, Buffer target) override {
    const CurrentDevice current(device_);
    check(launch_gather(shape.how, is_double(shape.type), is_complex(shape.type) ? 2 : 1, source,
                        scale, target),
          "The gather kernel");
  }

  /// What NVIDIA recommends: 32 MiB from Hopper on, and 4 MiB before.
  [[nodiscard]] Workspace multiply_workspace(const Product& /*shape*/) const override {
    return {std::uint64_t{properties_.major >= 9 ? 32U : 4U} << 20};
  }
  void multiply(const Product& shape, Buffer a, Buffer b, Buffer c, Buffer work) override {
    const CurrentDevice current(device_);
    // The handle keeps this pointer after it is freed, so every product sets it anew.
    check(cublasSetWorkspace(blas_.get(), work, multiply_workspace(shape).bytes),
          "cublasSetWorkspace");
    // Each starts with a real number, and is a complex one as a whole.
    alignas(16) static constexpr std::array<float, 2> kSingleOne = {1, 0};
    alignas(16) static constexpr std::array<double, 2> kDoubleOne = {1, 0};
    alignas(16) static constexpr std::array<double, 2> kZero = {0, 0};
    const bool is_wide = is_double(shape.type);
    const void* const one = is_wide ? static_cast<const void*>(&kDoubleOne) : &kSingleOne;
    const cudaDataType type = cuda_type(shape.type);
    check(cublasGemmEx_64(blas_.get(), shape.is_a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                          shape.is_b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, wide(shape.m),
                          wide(shape.n), wide(shape.k), one, a, type, wide(shape.a_rows()), b, type,
                          wide(shape.b_rows()), &kZero, c, type, wide(shape.m),
                          is_wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx_64");
  }

  [[nodiscard]] Workspace reflect_workspace(const Matrix& shape) const override {
    return {sum({kStatusBytes, reflect_sizes(shape).device_bytes})};
  }
  void reflect(const Matrix& shape, Buffer a, Buffer tau, Buffer work) override {
    const CurrentDevice current(device_);
    const SolverSizes sizes = reflect_sizes(shape);
    std::vector<std::byte> host(sizes.host_bytes);
    const cudaDataType type = cuda_type(shape.type);
    solve("cusolverDnXgeqrf", work, [&](int* status) {
      return cusolverDnXgeqrf(solver_.get(), parameters_.get(), wide(shape.rows),
                              wide(shape.columns), type, a, wide(shape.rows), type, tau, type,
                              after_status(work), sizes.device_bytes, host.data(), host.size(),
                              status);
    });
  }

  [[nodiscard]] Workspace form_q_workspace(const Matrix& shape) const override {
    const std::uint64_t elements = product({shape.rows, shape.columns});
    if (elements > kMaxInt) {
      return {product({elements, element_bytes(shape.type)}),
              "cuSOLVER forms Q with 32-bit sizes, so that step's workspace is only an estimate."};
    }
    const auto work_elements = static_cast<std::uint64_t>(form_q_elements(shape));
    return {sum({kStatusBytes, product({work_elements, element_bytes(shape.type)})})};
  }
  void form_q(const Matrix& shape, Buffer a, Buffer tau, Buffer work) override {
    const CurrentDevice current(device_);
    const int m = static_cast<int>(shape.rows);
    const int n = static_cast<int>(shape.columns);
    const int work_elements = form_q_elements(shape);
    solve("cusolverDn's ungqr", work, [&](int* status) {
      return with_ungqr(shape.type, [&]<typename T>(T, auto /*query*/, auto ungqr) {
        return ungqr(solver_.get(), m, n, n, static_cast<T*>(a), m, static_cast<const T*>(tau),
                     static_cast<T*>(after_status(work)), work_elements, status);
      });
    });
  }

  [[nodiscard]] Workspace svd_workspace(const Matrix& shape) const override {
    return {sum({kStatusBytes, svd_sizes(shape, kApart).device_bytes})};
  }
  void svd(const Matrix& shape, Buffer a, Buffer u, Buffer s, Buffer vh, Buffer work) override {
    gesvd(shape, kApart, a, u, s, vh, work);
  }

  [[nodiscard]] std::optional<Workspace> svd_in_place_workspace(
      const Matrix& shape) const override {
    return Workspace{sum({kStatusBytes, svd_sizes(shape, kOverInput).device_bytes})};
  }
  void svd_in_place(const Matrix& shape, Buffer a, Buffer s, Buffer vh, Buffer work) override {
    gesvd(shape, kOverInput, a, nullptr, s, vh, work);
  }

 private:
  void gesvd(const Matrix& shape, signed char u_place, Buffer a, Buffer u, Buffer s, Buffer vh,
             Buffer work) {
    const CurrentDevice current(device_);
    const SolverSizes sizes = svd_sizes(shape, u_place);
    std::vector<std::byte> host(sizes.host_bytes);
    const std::int64_t m = wide(shape.rows);
    const std::int64_t n = wide(shape.columns);
    const cudaDataType type = cuda_type(shape.type);
    solve("cusolverDnXgesvd", work, [&](int* status) {
      return cusolverDnXgesvd(solver_.get(), parameters_.get(), u_place, kApart, m, n, type, a, m,
                              real_type(shape.type), s, type, u, m, type, vh, n, type,
                              after_status(work), sizes.device_bytes, host.data(), host.size(),
                              status);
    });
  }

  /// Waits for the routine, so that its workspace on the host may be freed afterwards.
  template <typename Routine>
  void solve(const std::string& call, Buffer work, const Routine& routine) {
    int status = 0;
    check(cudaMemset(work, 0, sizeof status), "cudaMemset");
    check(routine(static_cast<int*>(work)), call);
    read(work, std::as_writable_bytes(std::span(&status, 1)));
    if (status == 0) return;
    throw std::runtime_error(call + " failed (info " + std::to_string(status) +
                             "). Does the tensor hold a NaN or an infinity?");
  }

  // The queries get no matrices: a plan has none to give.

  [[nodiscard]] SolverSizes reflect_sizes(const Matrix& shape) const {
    const CurrentDevice current(device_);
    SolverSizes sizes;
    const cudaDataType type = cuda_type(shape.type);
    check(cusolverDnXgeqrf_bufferSize(solver_.get(), parameters_.get(), wide(shape.rows),
                                      wide(shape.columns), type, nullptr, wide(shape.rows), type,
                                      nullptr, type, &sizes.device_bytes, &sizes.host_bytes),
          "cusolverDnXgeqrf_bufferSize");
    return sizes;
  }

  [[nodiscard]] int form_q_elements(const Matrix& shape) const {
    const CurrentDevice current(device_);
    const int m = static_cast<int>(shape.rows);
    const int n = static_cast<int>(shape.columns);
    int elements = 0;
    check(with_ungqr(shape.type,
                     [&](auto /*element*/, auto query, auto /*ungqr*/) {
                       return query(solver_.get(), m, n, n, nullptr, m, nullptr, &elements);
                     }),
          "cusolverDn's ungqr_bufferSize");
    return elements;
  }

  [[nodiscard]] SolverSizes svd_sizes(const Matrix& shape, signed char u_place) const {
    const CurrentDevice current(device_);
    SolverSizes sizes;
    const std::int64_t m = wide(shape.rows);
    const std::int64_t n = wide(shape.columns);
    const cudaDataType type = cuda_type(shape.type);
    check(
        cusolverDnXgesvd_bufferSize(solver_.get(), parameters_.get(), u_place, kApart, m, n, type,
                                    nullptr, m, real_type(shape.type), nullptr, type, nullptr, m,
                                    type, nullptr, n, type, &sizes.device_bytes, &sizes.host_bytes),
        "cusolverDnXgesvd_bufferSize");
    return sizes;
  }

  int device_;
  cudaDeviceProp properties_{};
  std::uint64_t resident_bytes_ = 0;
  Owned<cublasHandle_t, cublasStatus_t> blas_{nullptr, cublasDestroy};
  Owned<cusolverDnHandle_t, cusolverStatus_t> solver_{nullptr, cusolverDnDestroy};
  Owned<cusolverDnParams_t, cusolverStatus_t> parameters_{nullptr, cusolverDnDestroyParams};
};

}  // namespace
}  // namespace peakmark::tensor

peakmark::tensor::Backend* peakmark_tensor_open(std::size_t index) {
  return new peakmark::tensor::CudaBackend(index);
}
