// OpenBLAS and LAPACK, on the heap.

#include <complex>
// NOLINTBEGIN(bugprone-macro-parentheses): these name types.
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(bugprone-macro-parentheses)
#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>
#include <tuple>

#include "library/backend.hpp"
#include "library/checked.hpp"

namespace peakmark::tensor {
namespace {

constexpr std::align_val_t kAlignment{64};
constexpr std::uint64_t kBlock = 64;  // LAPACK's largest block size.

template <typename T>
using RealOf = decltype(std::real(T{}));

/// BLAS and LAPACK have a routine for each type.
template <typename T>
struct Routines {
  static constexpr auto pick(auto s, auto d, auto c, auto z) {
    constexpr bool kIsDouble = sizeof(RealOf<T>) == sizeof(double);
    return std::get<(std::is_floating_point_v<T> ? 0 : 2) + kIsDouble>(std::tuple(s, d, c, z));
  }
  static constexpr auto gemm = pick(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
  static constexpr auto geqrf =
      pick(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work, LAPACKE_zgeqrf_work);
  static constexpr auto ungqr =
      pick(LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, LAPACKE_cungqr_work, LAPACKE_zungqr_work);
  static constexpr auto gesdd =
      pick(LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, LAPACKE_cgesdd_work, LAPACKE_zgesdd_work);
  static constexpr auto gesvd =
      pick(LAPACKE_sgesvd_work, LAPACKE_dgesvd_work, LAPACKE_cgesvd_work, LAPACKE_zgesvd_work);
};

/// A plan has an obstacle unless all of these fit.
lapack_int narrow(std::uint64_t count) { return static_cast<lapack_int>(count); }

Workspace workspace(std::uint64_t bytes, std::initializer_list<std::uint64_t> counts) {
  if (std::max(counts) <= std::numeric_limits<lapack_int>::max()) return {bytes};
  return {bytes, "BLAS and LAPACK would have to count to " + std::to_string(std::max(counts)) +
                     ", and theirs are 32-bit integers."};
}

void check(lapack_int info, const std::string& routine) {
  if (info == 0) return;
  throw std::runtime_error("LAPACK's " + routine + " failed (info " + std::to_string(info) + ").");
}

/// gesdd's documented needs, with room for its blocked code. Its own query is no use here: it
/// overflows in silence, from a real matrix of 27,000 squared.
struct SvdSizes {
  explicit SvdSizes(const Matrix& shape) {
    const std::uint64_t n = shape.columns;
    // A taller matrix is reduced by QR first.
    const std::uint64_t m = std::min(shape.rows, product({2, n}));
    const std::uint64_t blocked = product({kBlock, sum({m, n, kBlock + 1})});
    integers = product({8, n});
    if (!is_complex(shape.type)) {
      elements = sum({product({4, n, n}), product({7, n}), blocked});
      return;
    }
    elements = sum({product({n, n}), product({3, n}), blocked});
    reals = std::max(product({5, n, n + 1}), sum({product({2, sum({m, n}), n}), n}));
  }

  std::uint64_t elements = 0;
  std::uint64_t reals = 0;
  std::uint64_t integers = 0;
};

/// gesvd's documented needs, with the same room.
struct InPlaceSvdSizes {
  explicit InPlaceSvdSizes(const Matrix& shape)
      : elements(sum({shape.rows, product({2 * kBlock + 5, shape.columns})})),
        reals(is_complex(shape.type) ? product({5, shape.columns}) : 0) {}

  std::uint64_t elements;
  std::uint64_t reals;
};

template <typename T>
void require_finite(const Matrix& shape, const T* elements) {
  const auto is_finite = [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  };
  if (!std::all_of(elements, elements + shape.rows * shape.columns, is_finite)) throw_not_finite();
}

std::uint64_t qr_elements(const Matrix& shape) {
  return product({shape.columns, std::min({shape.rows, shape.columns, kBlock})});
}

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string name() const override { return "the host, through LAPACK"; }

  Buffer allocate(std::uint64_t bytes) override { return operator new(bytes, kAlignment); }
  void release(Buffer buffer) noexcept override { operator delete(buffer, kAlignment); }
  void write(Buffer target, std::span<const std::byte> source) override {
    std::memcpy(target, source.data(), source.size());
  }
  void read(Buffer source, std::span<std::byte> target) override {
    std::memcpy(target.data(), source, target.size());
  }

  void gather(const TypedGather& shape, Buffer source, Buffer scale, Buffer target) override {
    with_type(shape.type, [&]<typename T>(T) {
      using Real = RealOf<T>;
      for (std::uint64_t i = 0; i < shape.how.elements; ++i) {
        gather_element(shape.how, is_complex(shape.type) ? 2 : 1, static_cast<const Real*>(source),
                       static_cast<const Real*>(scale), static_cast<Real*>(target), i);
      }
    });
  }

  [[nodiscard]] Workspace multiply_workspace(const Product& shape) const override {
    return workspace(0, {shape.m, shape.n, shape.k});
  }
  void multiply(const Product& shape, Buffer a, Buffer b, Buffer c, Buffer /*work*/) override {
    const auto gemm = [&]<typename T>(T, auto one, auto zero) {
      Routines<T>::gemm(CblasColMajor, shape.is_a_transposed ? CblasTrans : CblasNoTrans,
                        shape.is_b_transposed ? CblasTrans : CblasNoTrans, narrow(shape.m),
                        narrow(shape.n), narrow(shape.k), one, static_cast<T*>(a),
                        narrow(shape.a_rows()), static_cast<T*>(b), narrow(shape.b_rows()), zero,
                        static_cast<T*>(c), narrow(shape.m));
    };
    with_type(shape.type, [&]<typename T>(T zero) {
      const T one = 1;
      if constexpr (std::is_floating_point_v<T>) {
        gemm(zero, one, zero);
      } else {
        gemm(zero, &one, &zero);
      }
    });
  }

  [[nodiscard]] Workspace reflect_workspace(const Matrix& shape) const override {
    return workspace(product({qr_elements(shape), element_bytes(shape.type)}),
                     {shape.rows, qr_elements(shape)});
  }
  void reflect(const Matrix& shape, Buffer a, Buffer tau, Buffer work) override {
    with_type(shape.type, [&]<typename T>(T) {
      check(Routines<T>::geqrf(LAPACK_COL_MAJOR, narrow(shape.rows), narrow(shape.columns),
                               static_cast<T*>(a), narrow(shape.rows), static_cast<T*>(tau),
                               static_cast<T*>(work), narrow(qr_elements(shape))),
            "geqrf");
    });
  }

  [[nodiscard]] Workspace form_q_workspace(const Matrix& shape) const override {
    return reflect_workspace(shape);
  }
  void form_q(const Matrix& shape, Buffer a, Buffer tau, Buffer work) override {
    with_type(shape.type, [&]<typename T>(T) {
      const lapack_int n = narrow(shape.columns);
      check(Routines<T>::ungqr(LAPACK_COL_MAJOR, narrow(shape.rows), n, n, static_cast<T*>(a),
                               narrow(shape.rows), static_cast<T*>(tau), static_cast<T*>(work),
                               narrow(qr_elements(shape))),
            "ungqr");
    });
  }

  [[nodiscard]] Workspace svd_workspace(const Matrix& shape) const override {
    const SvdSizes sizes(shape);
    return workspace(sum({product({sizes.elements, element_bytes(shape.type)}),
                          product({sizes.reals, real_bytes(shape.type)}),
                          product({sizes.integers, sizeof(lapack_int)})}),
                     {shape.rows, sizes.elements, sizes.reals});
  }
  void svd(const Matrix& shape, Buffer a, Buffer u, Buffer s, Buffer vh, Buffer work) override {
    with_type(shape.type, [&]<typename T>(T) {
      require_finite(shape, static_cast<T*>(a));
      const SvdSizes sizes(shape);
      T* const elements = static_cast<T*>(work);
      auto* const reals = reinterpret_cast<RealOf<T>*>(elements + sizes.elements);
      auto* const integers = reinterpret_cast<lapack_int*>(reals + sizes.reals);
      const auto gesdd = [&](auto... more_workspace) {
        const lapack_int m = narrow(shape.rows);
        const lapack_int n = narrow(shape.columns);
        return Routines<T>::gesdd(LAPACK_COL_MAJOR, 'S', m, n, static_cast<T*>(a), m,
                                  static_cast<RealOf<T>*>(s), static_cast<T*>(u), m,
                                  static_cast<T*>(vh), n, elements, narrow(sizes.elements),
                                  more_workspace...);
      };
      if constexpr (std::is_floating_point_v<T>) {
        check(gesdd(integers), "gesdd");
      } else {
        check(gesdd(reals, integers), "gesdd");
      }
    });
  }

  [[nodiscard]] std::optional<Workspace> svd_in_place_workspace(
      const Matrix& shape) const override {
    const InPlaceSvdSizes sizes(shape);
    // gesvd works out whether it has room for a square, though it can do without.
    const std::uint64_t counted = sum({product({shape.columns, shape.columns}), sizes.elements});
    return workspace(sum({product({sizes.elements, element_bytes(shape.type)}),
                          product({sizes.reals, real_bytes(shape.type)})}),
                     {counted});
  }
  void svd_in_place(const Matrix& shape, Buffer a, Buffer s, Buffer vh, Buffer work) override {
    with_type(shape.type, [&]<typename T>(T) {
      require_finite(shape, static_cast<T*>(a));
      const InPlaceSvdSizes sizes(shape);
      T* const elements = static_cast<T*>(work);
      const auto gesvd = [&](auto... more_workspace) {
        const lapack_int m = narrow(shape.rows);
        const lapack_int n = narrow(shape.columns);
        return Routines<T>::gesvd(LAPACK_COL_MAJOR, 'O', 'S', m, n, static_cast<T*>(a), m,
                                  static_cast<RealOf<T>*>(s), nullptr, m, static_cast<T*>(vh), n,
                                  elements, narrow(sizes.elements), more_workspace...);
      };
      if constexpr (std::is_floating_point_v<T>) {
        check(gesvd(), "gesvd");
      } else {
        check(gesvd(reinterpret_cast<RealOf<T>*>(elements + sizes.elements)), "gesvd");
      }
    });
  }
};

}  // namespace
}  // namespace peakmark::tensor

peakmark::tensor::Backend* peakmark_tensor_open(std::size_t index) {
  if (index != 0) throw peakmark::tensor::Unavailable("The cpu back end has only device 0.");
  return new peakmark::tensor::CpuBackend;
}
