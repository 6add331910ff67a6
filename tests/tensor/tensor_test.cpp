#include <gtest/gtest.h>

#include <complex>
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

#include <cstdlib>
#include <optional>
#include <tuple>

#include "dense_residual.hpp"
#include "residual.hpp"
#include "sweep.hpp"

namespace peakmark::tensor {
namespace {

using enum DataType;

constexpr double kTolerance = 1e-12;

HostTensor random_matrix(const char* modes, DataType type, std::uint64_t m, std::uint64_t n) {
  Random random(m * 1000 + n);
  return random_tensor(modes, {type, {m, n}}, random);
}

/// Tall, wide and square, of full rank and not.
std::vector<std::pair<std::string, HostTensor>> awkward_matrices(DataType type) {
  const auto low_rank = [type](std::uint64_t m, std::uint64_t n, std::uint64_t rank) {
    return contract_on_host(
        {random_matrix("ak", type, m, rank), random_matrix("kb", type, rank, n)});
  };
  std::vector<double> falling(33, 1);
  for (std::size_t i = 1; i < falling.size(); ++i) falling[i] = falling[i - 1] / 4;
  std::vector<double> gaps(21);
  gaps[3] = gaps[4] = gaps[17] = 1;
  const HostTensor square = random_matrix("ab", type, 21, 21);
  return {{"tall", random_matrix("ab", type, 150, 37)},
          {"wide", random_matrix("ab", type, 24, 131)},
          {"square", random_matrix("ab", type, 70, 70)},
          {"column", random_matrix("ab", type, 9, 1)},
          {"row", random_matrix("ab", type, 1, 9)},
          {"tall, rank 5", low_rank(90, 31, 5)},
          {"wide, rank 3", low_rank(20, 77, 3)},
          {"graded", contract_on_host({scaled(random_matrix("ak", type, 40, 33), 'k', falling),
                                       random_matrix("kb", type, 33, 33)})},
          {"zero columns", scaled(square, 'b', gaps)},
          {"zero rows", scaled(square, 'a', gaps)},
          {"ones", {"ab", {30, 30}, std::vector<Complex>(900, 1)}},
          {"zero", {"ab", {6, 5}, std::vector<Complex>(30)}}};
}

/// By gesvd, which is not the routine of the cpu back end.
std::vector<double> lapack_singular_values(HostTensor matrix) {
  const auto m = static_cast<lapack_int>(matrix.extents[0]);
  const auto n = static_cast<lapack_int>(matrix.extents[1]);
  std::vector<double> values(std::min(m, n));
  std::vector<double> spare(values.size());
  EXPECT_EQ(LAPACKE_zgesvd(LAPACK_COL_MAJOR, 'N', 'N', m, n, matrix.values.data(), m, values.data(),
                           nullptr, 1, nullptr, 1, spare.data()),
            0);
  return values;
}

class TensorBackend : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    setenv("POCL_CACHE_DIR", KERNEL_CACHE, 0);
    try {
      opened_ = std::make_unique<Device>(GetParam());
    } catch (const Unavailable& reason) {
      if (GetParam() == "cuda" && getenv("PEAKMARK_REQUIRE_GPU") != nullptr)
        FAIL() << reason.what();
      GTEST_SKIP() << reason.what();
    }
  }

  Device& device() { return *opened_; }

  Result run(const Operation& operation, const HostTensor& input, DataType type) {
    return device().run(operation, {upload(device(), input, type)});
  }

  void expect_agreement_with_lapack(DataType type, double tolerance) {
    for (const auto& [name, matrix] : awkward_matrices(type)) {
      SCOPED_TRACE(name + (is_complex(type) ? ", complex" : ", real"));
      const Result factors = run(qr("ab->ax,xb"), matrix, type);
      EXPECT_LE(dense_residual(qr("ab->ax,xb"), {matrix}, factors), tolerance);
      const HostTensor r = download(factors.outputs[1], "xb");
      for (std::size_t i = 0; i < r.values.size(); ++i) {
        ASSERT_TRUE(i % r.extents[0] <= i / r.extents[0] || r.values[i] == 0.0);
      }

      const Operation operation = svd("ab->ax,xb");
      const std::vector<double> expected = lapack_singular_values(matrix);
      const std::uint64_t least = device().plan(operation, {{type, matrix.extents}}, 1).bytes;
      for (const std::uint64_t budget : {std::uint64_t{0}, least}) {
        const Result result = device().run(operation, {upload(device(), matrix, type)}, budget);
        EXPECT_LE(dense_residual(operation, {matrix}, result), tolerance);
        ASSERT_EQ(result.singular_values.size(), expected.size());
        for (std::size_t i = 0; i < expected.size(); ++i) {
          EXPECT_NEAR(result.singular_values[i], expected[i], tolerance * expected[0]);
        }
      }
    }
  }

 private:
  std::unique_ptr<Device> opened_;
};

TEST_P(TensorBackend, AgreesWithLapackInDoublePrecision) {
  expect_agreement_with_lapack(float64, kTolerance);
  expect_agreement_with_lapack(complex128, kTolerance);
}

TEST_P(TensorBackend, AgreesWithLapackInSinglePrecision) {
  expect_agreement_with_lapack(float32, 1e-4);
  expect_agreement_with_lapack(complex64, 1e-4);
}

TEST_P(TensorBackend, TakesElementsWhoseSquaresAreOutOfRange) {
  const HostTensor matrix = random_matrix("ab", complex128, 12, 7);
  const std::vector<double> expected = lapack_singular_values(matrix);
  for (const double unit : {1e200, 1e-200}) {
    const HostTensor extreme = scaled(matrix, 'b', std::vector(7, unit));
    const Result result = run(svd("ab->ax,xb"), extreme, complex128);
    EXPECT_NEAR(result.singular_values.back() / unit, expected.back(), kTolerance);

    const Result factors = run(qr("ab->ax,xb"), extreme, complex128);
    const HostTensor r = scaled(download(factors.outputs[1], "xb"), 'b', std::vector(7, 1 / unit));
    const HostTensor rebuilt = contract_on_host({download(factors.outputs[0], "ax"), r});
    EXPECT_LE(distance(matrix, rebuilt), kTolerance);
  }
}

TEST_P(TensorBackend, TruncatesByRankAndByCutoff) {
  HostTensor matrix{"ab", {4, 4}, std::vector<Complex>(16)};
  matrix.values[1] = 3;
  matrix.values[4] = -12;
  matrix.values[10] = 84;
  matrix.values[15] = 4;
  for (const SvdOptions& options : {SvdOptions{.max_rank = 2}, SvdOptions{.cutoff = 0.1}}) {
    const Result result = run(svd("ab->ax,xb", options), matrix, float64);
    ASSERT_EQ(result.singular_values.size(), 2U);
    EXPECT_NEAR(result.singular_values[1], 12, kTolerance);
    EXPECT_NEAR(result.truncation_error, 5.0 / 85, kTolerance);
    EXPECT_EQ(result.outputs[0].shape(), (Shape{float64, {4, 2}}));
  }
}

TEST_P(TensorBackend, RefusesANanAndFreesWhatItTook) {
  HostTensor matrix = random_matrix("ab", float64, 8, 5);
  matrix.values[11] = NAN;
  try {
    run(svd("ab->ax,xb"), matrix, float64);
    ADD_FAILURE() << "Accepted a NaN";
  } catch (const std::exception& error) {
    EXPECT_NE(std::string(error.what()).find("NaN"), std::string::npos) << error.what();
  }
  EXPECT_EQ(device().usage().live_bytes, 0U);
}

TEST_P(TensorBackend, ASweepLowersItsRankUntilItFits) {
  const Circuit circuit = make_circuit(complex128, 12);
  const SweepOutcome exact = run_sweeps(device(), circuit, {}, 0);
  EXPECT_EQ(exact.retries, 0U);
  EXPECT_EQ(exact.chain.largest_bond(), 16U);
  EXPECT_EQ(exact.chain.distance_bound, 0);
  EXPECT_LE(sweep_residual(circuit, exact.chain), kTolerance);

  // Too little for the largest update, even with its SVD in place.
  const Shape site{complex128, {8, 2, 16}};
  const std::vector<Shape> largest = {site, {complex128, {16, 2, 8}}, {complex128, {2, 2, 2, 2}}};
  const std::uint64_t budget = device().plan(contract_decompose(kUpdate), largest, 1).bytes - 1;
  const SweepOutcome tight = run_sweeps(device(), circuit, {}, budget);
  EXPECT_GE(tight.retries, 1U);
  EXPECT_LT(tight.chain.largest_bond(), 16U);
  EXPECT_LE(tight.planned_bytes, budget);
  EXPECT_GT(tight.chain.dropped_weight, 0);
  EXPECT_LE(sweep_residual(circuit, tight.chain), kTolerance);

  EXPECT_THROW(std::ignore = run_sweeps(device(), circuit, {}, 100), MemoryLimitExceeded);
}

INSTANTIATE_TEST_SUITE_P(All, TensorBackend, testing::Values("cpu", "opencl", "cuda"),
                         [](const auto& test) { return test.param; });

Plan plan_on_cpu(const Operation& operation,
                 const std::vector<std::vector<std::uint64_t>>& inputs) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const std::vector<std::uint64_t>& extents : inputs) shapes.push_back({float64, extents});
  return Device("cpu").plan(operation, shapes);
}

TEST(TensorPlan, CopiesOnlyWhatNoTransposeCanReach) {
  EXPECT_EQ(plan_on_cpu(contract("ab,bc->ac"), {{2, 3}, {3, 5}}).bytes, 8U * (6 + 15 + 10));
  EXPECT_EQ(plan_on_cpu(contract("ba,cb->ca"), {{3, 2}, {5, 3}}).bytes, 8U * (6 + 15 + 10));

  const Parts parts = plan_on_cpu(contract("abd,bc->adc"), {{2, 3, 7}, {3, 5}}).parts;
  EXPECT_EQ(parts.inputs, 8U * (42 + 15));
  EXPECT_EQ(parts.working_copies, 8U * 42);
  EXPECT_EQ(parts.outputs, 8U * 70);
  EXPECT_EQ(parts.intermediates + parts.workspace, 0U);
}

TEST(TensorPlan, TakesThePairingThatNeedsLeastThoughAnotherOverflows) {
  const std::uint64_t n = std::uint64_t{1} << 40;
  const Plan plan = plan_on_cpu(contract("a,b,b->a"), {{n}, {n}, {n}});
  EXPECT_EQ(plan.bytes, 8 * (4 * n + 1));
}

TEST(TensorPlan, IsRightWhereLapacksOwnQueryOverflows) {
  // gesdd would need 2,187,189,000 elements, which it cannot count.
  const Plan plan = plan_on_cpu(svd("ab->ax,xb"), {{27'000, 27'000}});
  EXPECT_EQ(plan.steps[1].name, "svd in place");
  EXPECT_EQ(plan.obstacle, "");

  EXPECT_NE(plan_on_cpu(svd("ab->ax,xb"), {{47'000, 47'000}}).obstacle.find("32-bit"),
            std::string::npos);
}

TEST(TensorPlan, AnSvdGoesInPlaceOnlyIfItMust) {
  Device device("cpu");
  const Operation operation = svd("ab->ax,xb", {.max_rank = 4});
  const Tensor matrix = upload(device, random_matrix("ab", float64, 300, 200), float64);
  const Plan usual = device.plan(operation, {matrix.shape()});
  EXPECT_EQ(device.plan(operation, {matrix.shape()}, usual.bytes).steps[1].name, "svd");

  const Plan small = device.plan(operation, {matrix.shape()}, usual.bytes - 1);
  EXPECT_LT(small.bytes, usual.bytes / 2);
  std::ignore = device.run(operation, {matrix}, usual.bytes - 1);
  EXPECT_EQ(device.usage().peak_bytes, small.bytes);
}

TEST(TensorPlan, ThrowsWhereASizeWouldWrap) {
  const std::uint64_t n = std::uint64_t{1} << 32;
  EXPECT_THROW(plan_on_cpu(qr("ab->ax,xb"), {{n, n}}), std::overflow_error);
  EXPECT_THROW(plan_on_cpu(contract("a,b->ab"), {{n}, {n}}), std::overflow_error);
  // Each buffer fits, and their sum does not.
  EXPECT_THROW(plan_on_cpu(qr("ab->ax,xb"), {{n, 1 << 27}}), std::overflow_error);
}

TEST(TensorPlan, SaysWhatIsWrongWithAnExpression) {
  const auto expect_complaint = [](const Operation& operation, const std::string& words) {
    try {
      plan_on_cpu(operation, {{2, 3}, {3, 4}});
      ADD_FAILURE() << "Accepted " << operation.expression;
    } catch (const std::invalid_argument& error) {
      EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
  };
  expect_complaint(contract("ab,bc"), "no '->'");
  expect_complaint(contract("a1,1c->ac"), "one letter");
  expect_complaint(contract("aa,bc->bc"), "'a' is twice");
  expect_complaint(contract("ab,cb->ac"), "extents 3 and 4");
  expect_complaint(contract("ab,bc->abc"), "'b' must be in exactly two");
  expect_complaint(contract("ab,bc->a"), "'c' must be in exactly two");
  expect_complaint(contract("ab,bc->acz"), "'z' must be in exactly two");
  expect_complaint(contract("abd,bc->acd"), "a tensor of 2 modes");
  expect_complaint(contract("ab,bc,cd->ad"), "names 3 inputs");
  expect_complaint(contract("ab,bc->ax,xc"), "gives one tensor");
  expect_complaint(qr("ab,bc->ax,xc"), "take one tensor");
  expect_complaint(contract_decompose("ab,bc->a,c"), "share one new mode");
  expect_complaint(contract_decompose("ab,bc->ax,xc", {.cutoff = NAN}), "cutoff");
  EXPECT_THROW(plan_on_cpu(qr("ab->ax,xb"), {{2, 0}}), std::invalid_argument);
}

TEST(TensorDevice, RefusesWhatIsNotItsOwnAndIsOutlivedByItsTensors) {
  EXPECT_THROW(Device("gpu"), std::invalid_argument);
  const HostTensor matrix = random_matrix("ab", float64, 3, 2);
  std::optional<Device> first(std::in_place, "cpu");
  const Tensor tensor = upload(*first, matrix, float64);
  EXPECT_THROW(std::ignore = first->upload({float64, {3}}, pack(matrix, float64)),
               std::invalid_argument);
  first.reset();

  EXPECT_EQ(download(tensor, "ab").values, matrix.values);
  EXPECT_THROW(std::ignore = Device("cpu").run(qr("ab->ax,xb"), {tensor}), std::invalid_argument);
}

TEST(TensorScenario, ItsChecksNoticeOneWrongElement) {
  Device device("cpu");
  const HostTensor a = random_matrix("ab", float64, 9, 8);
  const HostTensor b = random_matrix("bc", float64, 8, 7);
  for (const Operation& operation :
       {contract("ab,bc->ac"), contract_decompose("ab,bc->ax,xc", {.max_rank = 3})}) {
    const Result right =
        device.run(operation, {upload(device, a, float64), upload(device, b, float64)});
    EXPECT_LE(probe_residual(operation, {a, b}, right), kTolerance);
    for (std::size_t i = 0; i < right.outputs.size(); ++i) {
      HostTensor output = download(right.outputs[i], output_modes(operation)[i]);
      output.values[5] += 1e-3;
      Result wrong = right;
      wrong.outputs[i] = upload(device, output, float64);
      EXPECT_GT(probe_residual(operation, {a, b}, wrong), 1e-6);
    }
  }

  const Circuit circuit = make_circuit(float64, 4);
  Chain chain = run_sweeps(device, circuit, {}, 0).chain;
  chain.sites[2].values[1] += 1e-3;
  EXPECT_GT(sweep_residual(circuit, chain), 1e-6);
}

}  // namespace
}  // namespace peakmark::tensor
