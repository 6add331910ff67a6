// The tensor scenario: docs/tensor.md.

#include <algorithm>
#include <cmath>
#include <peakmark/scenario.hpp>
#include <peakmark/tensor.hpp>
#include <tuple>

#include "residual.hpp"
#include "sweep.hpp"

namespace peakmark::tensor {
namespace {

const ChoiceParameter op("op", "contract_decompose", "The operation, or sweeps of the last one.",
                         {"contract", "qr", "svd", "contract_decompose", "sweep"});
const ChoiceParameter backend("backend", "cpu", "Where it runs.", {"cpu", "opencl", "cuda"});
const IntegerParameter n("n", "64", "The bond dimension.", 1);
const ChoiceParameter dtype("dtype", "float64", "The type of an element.",
                            {"float32", "float64", "complex64", "complex128"});
const IntegerParameter max_rank("max_rank", "0", "Most singular values to keep; 0 keeps all.", 0);
const RealParameter cutoff("cutoff", "0", "Drop singular values below this share of the largest.");
const SizeParameter budget("budget", "off", "Most bytes on the device.");
const IntegerParameter tensors("tensors", "3", "Contract two sites, or two and a gate.", 2, 3);
const IntegerParameter physical("physical", "2", "The extent of a site's physical mode.", 1);
const IntegerParameter device_index("device", "0", "Which of the back end's devices.", 0);

constexpr std::int64_t kMaxSweepBond = 4095;  // Its check holds 2^24 amplitudes.

DataType data_type() {
  if (*dtype == "float32") return DataType::float32;
  if (*dtype == "float64") return DataType::float64;
  return *dtype == "complex64" ? DataType::complex64 : DataType::complex128;
}

SvdOptions svd_options(Absorb absorb) {
  if (*cutoff < 0 || *cutoff > 1) cutoff.reject("Give a share from 0 to 1.");
  return {static_cast<std::uint64_t>(*max_rank), *cutoff, absorb};
}

Operation chosen_operation() {
  const bool has_gate = *tensors == 3;
  if (*op == "contract") return contract(has_gate ? "lsm,mtr,stuv->luvr" : "lsm,mtr->lstr");
  if (*op == "qr") return qr("lsr->lsx,xr");
  if (*op == "svd") return svd("lstr->lsx,xtr", svd_options(Absorb::neither));
  return contract_decompose(has_gate ? "lsm,mtr,stuv->lux,xvr" : "lsm,mtr->lsx,xtr",
                            svd_options(Absorb::right));
}

std::vector<Shape> input_shapes(const Operation& operation, std::int64_t bond) {
  std::vector<Shape> shapes;
  for (const std::string& modes : input_modes(operation)) {
    Shape& shape = shapes.emplace_back(Shape{data_type()});
    for (const char mode : modes) {
      const bool is_bond = mode == 'l' || mode == 'm' || mode == 'r';
      shape.extents.push_back(static_cast<std::uint64_t>(is_bond ? bond : *physical));
    }
  }
  return shapes;
}

/// Calls `use` with the device, and turns the library's refusals into the scenario's.
template <typename Use>
auto on_device(const Use& use) {
  try {
    Device device(*backend, static_cast<std::size_t>(*device_index));
    return use(device);
  } catch (const Unavailable& reason) {
    skip(reason.what());
  } catch (const std::overflow_error& error) {
    (*physical > *n ? physical : n).reject(error.what());
  }
}

/// The cpu back end's memory is the heap, and it truly plans nothing on a device.
void report_plan(benchmark::State& state, std::uint64_t bytes) {
  state.counters["planned_device_bytes"] = 0;
  state.counters[*backend == "cpu" ? "planned_heap_bytes" : "planned_device_bytes"] =
      static_cast<double>(bytes);
}

void report_residual(benchmark::State& state, double residual) {
  state.counters["residual"] = residual;
  check(residual <= (is_double(data_type()) ? 1e-10 : 1e-2),
        "it is off by " + std::to_string(residual) + " of its norm.");
}

void run_operation(benchmark::State& state, Device& device) {
  const Operation operation = chosen_operation();
  const std::vector<Shape> shapes = input_shapes(operation, *n);
  const Plan plan = device.plan(operation, shapes, *budget);
  report_plan(state, plan.bytes);
  plan.require(*budget);
  if (!plan.obstacle.empty()) n.reject(plan.obstacle + " `peakmark plan` can still size it.");

  Random random(1);
  std::vector<HostTensor> inputs;
  std::vector<std::vector<std::byte>> packed;
  for (const std::string& modes : input_modes(operation)) {
    inputs.push_back(random_tensor(modes, shapes[inputs.size()], random));
    packed.push_back(pack(inputs.back(), data_type()));
  }
  Result result;
  for ([[maybe_unused]] auto _ : state) {
    result = {};
    const Phase phase("run");
    std::vector<Tensor> on_device;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      on_device.push_back(device.upload(shapes[i], packed[i]));
    }
    result = device.run(operation, on_device, *budget);
  }
  packed.clear();
  if (!result.singular_values.empty()) {
    state.counters["rank"] = static_cast<double>(result.singular_values.size());
    state.counters["truncation_error"] = result.truncation_error;
  }
  const Phase phase("check");
  report_residual(state, probe_residual(operation, std::move(inputs), result));
}

void run_sweep(benchmark::State& state, Device& device) {
  if (*n > kMaxSweepBond) n.reject("A sweep is checked against the whole state, up to n=4095.");
  if (*physical != 2) physical.reject("A sweep's sites are qubits, of extent 2.");
  if (*tensors != 3) tensors.reject("A sweep always applies gates.");
  const auto bond = static_cast<std::uint64_t>(*n);
  SvdOptions options = svd_options(Absorb::right);
  options.max_rank = options.max_rank == 0 ? bond : std::min(options.max_rank, bond);
  const Circuit circuit = make_circuit(data_type(), bond);

  SweepOutcome outcome;
  for ([[maybe_unused]] auto _ : state) {
    const Phase phase("run");
    outcome = run_sweeps(device, circuit, options, *budget);
  }
  report_plan(state, outcome.planned_bytes);
  state.counters["rank"] = static_cast<double>(outcome.chain.largest_bond());
  state.counters["retries"] = static_cast<double>(outcome.retries);
  state.counters["truncation_error"] = std::sqrt(outcome.chain.dropped_weight);
  const Phase phase("check");
  report_residual(state, sweep_residual(circuit, outcome.chain));
}

void run(benchmark::State& state) {
  on_device([&](Device& device) { (*op == "sweep" ? run_sweep : run_operation)(state, device); });
}

/// A small run fills the driver's cache on disk, which keeps its compiler out of the figures.
void compile_kernels() {
  if (*backend != "opencl" || *physical > 16) return;
  on_device([](Device& device) {
    const Operation operation = chosen_operation();
    const std::vector<std::string> modes = input_modes(operation);
    Random random(1);
    std::vector<Tensor> inputs;
    for (const Shape& shape : input_shapes(operation, std::min<std::int64_t>(*n, 8))) {
      inputs.push_back(
          upload(device, random_tensor(modes[inputs.size()], shape, random), shape.type));
    }
    std::ignore = device.run(operation, inputs);
  });
}

MemoryPlan plan() {
  if (*op == "sweep") {
    op.reject(
        "A sweep picks its shapes to fit its budget. Plan one update: op=contract_decompose.");
  }
  return on_device([](Device& device) {
    const Operation operation = chosen_operation();
    const Plan planned = device.plan(operation, input_shapes(operation, *n), *budget);
    MemoryPlan shown{.device = device.name(),
                     .parts = {"inputs", "working copies", "intermediates", "outputs", "workspace"},
                     .budget_bytes = *budget,
                     .obstacle = planned.obstacle};
    for (const auto& [name, parts] : planned.steps) {
      shown.steps.push_back({name,
                             {parts.inputs, parts.working_copies, parts.intermediates,
                              parts.outputs, parts.workspace}});
    }
    return shown;
  });
}

}  // namespace
}  // namespace peakmark::tensor

PEAKMARK_SCENARIO(.name = "tensor",
                  .help = "Does a contraction, QR or SVD stay within the memory that it planned?",
                  .run = peakmark::tensor::run, .setup = peakmark::tensor::compile_kernels,
                  .plan = peakmark::tensor::plan)
