// tensor_shapes BACKEND OPERATION COUNT double|single
// Runs seeded networks, each in a phase named after its seed, and prints a line of JSON for each.
// The phases "plan" and "refuse" hold the calls that must not allocate on the device.

#include <algorithm>
#include <cstdio>
#include <map>
#include <peakmark/phase.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "dense_residual.hpp"

#ifdef HAS_CLBLAST
#include <clblast.h>
#endif

namespace peakmark::tensor {
namespace {

constexpr std::uint64_t kMaxProducts = 100'000;  // For the plain loops that check a result.

struct Case {
  Operation operation;
  std::vector<Shape> shapes;
};

class CaseMaker {
 public:
  explicit CaseMaker(Random& random) : random_(random) {}

  Case make(const std::string& name, DataType type) {
    const bool is_network = name.starts_with("contract");
    std::vector<std::string> inputs(is_network ? 2 + random_() % 2 : 1);
    std::string rows;
    std::string columns;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) add_modes(1, inputs[i], inputs[j]);
      add_modes(is_network ? 1 : 2, inputs[i], rows);
      add_modes(is_network ? 1 : 2, inputs[i], columns);
    }

    Case made;
    std::string expression;
    for (std::string& modes : inputs) {
      modes = shuffled(modes);
      expression += modes + (&modes == &inputs.back() ? "->" : ",");
      Shape& shape = made.shapes.emplace_back(Shape{type});
      for (const char mode : modes) shape.extents.push_back(extents_[mode]);
    }
    const std::string factors = shuffled(rows + 'X') + "," + shuffled(columns + 'X');
    const SvdOptions options{.max_rank = random_() % 2 * (1 + random_() % 12),
                             .cutoff = random_() % 5 == 0 ? 0.4 : 0,
                             .absorb = static_cast<Absorb>(random_() % 3)};
    made.operation = name == "contract" ? contract(expression + shuffled(rows + columns))
                     : name == "qr"     ? qr(expression + factors)
                     : name == "svd"    ? svd(expression + factors, options)
                                        : contract_decompose(expression + factors, options);
    return made;
  }

  [[nodiscard]] bool is_small() const { return products_ <= kMaxProducts; }

 private:
  /// Joins two tensors by `usual` new modes, or by one more or fewer.
  void add_modes(std::uint64_t usual, std::string& a, std::string& b) {
    const std::uint64_t draw = random_() % 6;
    for (std::uint64_t i = 0; i < usual + (draw == 0 ? 1 : 0) - (draw == 1 ? 1 : 0); ++i) {
      const auto mode = static_cast<char>('a' + extents_.size());
      extents_[mode] = 1 + random_() % (random_() % 3 == 0 ? 40 : 6);
      products_ = std::min(products_ * extents_[mode], kMaxProducts + 1);
      a += mode;
      b += mode;
    }
  }

  std::string shuffled(std::string modes) {
    if (random_() % 3 != 0) std::shuffle(modes.begin(), modes.end(), random_);
    return modes;
  }

  Random& random_;
  std::map<char, std::uint64_t> extents_;
  std::uint64_t products_ = 1;
};

Case small_case(const std::string& name, DataType type, Random& random) {
  while (true) {
    CaseMaker maker(random);
    Case made = maker.make(name, type);
    if (maker.is_small()) return made;
  }
}

/// CLBlast pads its operands into a temporary only from this size on, which is large on a CPU.
void set_indirect_size([[maybe_unused]] std::size_t size) {
#ifdef HAS_CLBLAST
  constexpr cl_uint kMost = 16;
  cl_platform_id platforms[kMost] = {};
  cl_uint platform_count = 0;
  clGetPlatformIDs(kMost, platforms, &platform_count);
  for (cl_uint i = 0; i < std::min(platform_count, kMost); ++i) {
    cl_device_id devices[kMost] = {};
    cl_uint count = 0;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, kMost, devices, &count);
    for (cl_uint j = 0; j < std::min(count, kMost); ++j) {
      using enum clblast::Precision;
      for (const auto precision : {kSingle, kDouble, kComplexSingle, kComplexDouble}) {
        clblast::OverrideParameters(devices[j], "GemmRoutine", precision,
                                    {{"XGEMM_MIN_INDIRECT_SIZE", size}});
      }
    }
  }
#endif
}

bool refuses_one_byte_less(Device& device, const Operation& operation,
                           const std::vector<Tensor>& inputs, std::uint64_t bytes) {
  const Phase phase("refuse");
  try {
    std::ignore = device.run(operation, inputs, bytes - 1);
    return false;
  } catch (const MemoryLimitExceeded& refusal) {
    return refusal.required_bytes() == bytes && refusal.limit_bytes() == bytes - 1;
  }
}

bool holds(const Tensor& tensor, const std::vector<std::byte>& bytes) {
  std::vector<std::byte> held(bytes.size());
  tensor.download(held);
  return held == bytes;
}

void run_case(Device& device, const std::string& name, DataType type, int seed) {
  Random random(seed);
  const auto [operation, shapes] = small_case(name, type, random);
  std::vector<HostTensor> inputs;
  std::vector<std::vector<std::byte>> packed;
  for (const std::string& modes : input_modes(operation)) {
    inputs.push_back(random_tensor(modes, shapes[inputs.size()], random));
    packed.push_back(pack(inputs.back(), type));
  }
  Plan plan;
  Plan least;
  {
    const Phase phase("plan");
    least = device.plan(operation, shapes, 1);
    plan = seed % 3 == 0 ? least : device.plan(operation, shapes);
  }

  const std::string phase_name = std::to_string(seed);
  const Phase phase(phase_name.c_str());
  std::vector<Tensor> tensors;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    tensors.push_back(device.upload(shapes[i], packed[i]));
  }
  const bool is_refused = refuses_one_byte_less(device, operation, tensors, least.bytes);
  bool is_untouched = std::ranges::equal(tensors, packed, holds);
  const Result result = device.run(operation, tensors, plan.bytes);
  is_untouched = is_untouched && std::ranges::equal(tensors, packed, holds);

  const bool has_temporary = std::ranges::any_of(plan.steps, [](const Plan::Step& step) {
    return step.name.starts_with("multiply") && step.parts.workspace != 0;
  });
  const bool is_as_planned = std::ranges::equal(result.outputs, plan.outputs, {}, &Tensor::shape);
  std::printf(R"({"seed": "%d", "expression": "%s", "planned": %llu, "has_cutoff": %d, )"
              R"("has_temporary": %d, "is_refused": %d, "is_untouched": %d, )"
              R"("has_planned_shapes": %d, "residual": "%g"})"
              "\n",
              seed, operation.expression.c_str(), static_cast<unsigned long long>(plan.bytes),
              operation.options.cutoff != 0, has_temporary, is_refused, is_untouched, is_as_planned,
              dense_residual(operation, inputs, result));
}

int run(const std::vector<std::string>& arguments) {
  using enum DataType;
  const bool is_single = arguments.at(3) == "single";
  Device device(arguments[0]);
  for (int seed = 0; seed < std::stoi(arguments[2]); ++seed) {
    if (arguments[0] == "opencl") set_indirect_size(seed % 4 < 2 ? 0 : 1024);
    const DataType real = is_single ? float32 : float64;
    const DataType complex = is_single ? complex64 : complex128;
    run_case(device, arguments[1], seed % 2 == 0 ? real : complex, seed);
  }
  return device.usage().live_bytes == 0 ? 0 : 1;
}

}  // namespace
}  // namespace peakmark::tensor

int main(int argc, char** argv) {
  try {
    return peakmark::tensor::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return dynamic_cast<const peakmark::tensor::Unavailable*>(&error) != nullptr ? 77 : 1;
  }
}
