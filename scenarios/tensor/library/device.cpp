#include <peakmark/tensor.hpp>

#include "checked.hpp"
#include "schedule.hpp"

namespace peakmark::tensor {

/// A back end and the count of its buffers, shared by a Device and its tensors.
class Memory {
 public:
  std::unique_ptr<Backend> backend;
  Usage usage;
};

class Allocation {
 public:
  Allocation(std::shared_ptr<Memory> owner, std::uint64_t size)
      : memory(std::move(owner)), bytes(size), buffer(memory->backend->allocate(bytes)) {
    Usage& usage = memory->usage;
    ++usage.allocations;
    usage.live_bytes += bytes;
    usage.peak_bytes = std::max(usage.peak_bytes, usage.live_bytes);
  }
  ~Allocation() {
    memory->backend->release(buffer);
    memory->usage.live_bytes -= bytes;
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  std::shared_ptr<Memory> memory;
  std::uint64_t bytes;
  Buffer buffer;
};

namespace {

/// One for each slot; null while it is not live.
using Allocations = std::vector<std::shared_ptr<const Allocation>>;

void require_size(const Shape& shape, std::size_t bytes) {
  if (bytes == shape.bytes()) return;
  throw std::invalid_argument("The tensor has " + std::to_string(shape.bytes()) +
                              " bytes, but its buffer on the host has " + std::to_string(bytes) +
                              ".");
}

void run_step(const Schedule& schedule, std::size_t step, const std::shared_ptr<Memory>& memory,
              Allocations& held) {
  for (SlotId slot = 0; slot < held.size(); ++slot) {
    if (!schedule.is_live(slot, step)) held[slot].reset();
  }
  for (const SlotId slot : schedule.steps[step].slots) {
    const std::uint64_t bytes = schedule.slots[slot].bytes;
    if (!held[slot] && bytes != 0) held[slot] = std::make_shared<Allocation>(memory, bytes);
  }
  schedule.steps[step].run(*memory->backend,
                           [&](SlotId slot) { return held[slot] ? held[slot]->buffer : nullptr; });
  memory->backend->finish();
}

/// Keeps at least one value and at most `max_rank`, and gives the truncation error.
double truncate_spectrum(std::vector<double>& values, std::uint64_t max_rank, double cutoff) {
  std::size_t kept = 1;
  while (kept < max_rank && values[kept] >= cutoff * values.front()) ++kept;
  double dropped = 0;
  double whole = 0;
  for (std::size_t i = values.size(); i-- > 0;) {
    whole = std::hypot(whole, values[i]);
    if (i == kept) dropped = whole;
  }
  values.resize(kept);
  return dropped == 0 ? 0 : dropped / whole;
}

}  // namespace

std::uint64_t Shape::bytes() const {
  std::uint64_t bytes = element_bytes(type);
  for (const std::uint64_t extent : extents) bytes = product({bytes, extent});
  if (bytes == 0) throw std::invalid_argument("A tensor cannot have an extent of 0.");
  return bytes;
}

std::uint64_t Parts::total() const {
  return sum({inputs, working_copies, intermediates, outputs, workspace});
}

void Tensor::download(std::span<std::byte> elements) const {
  require_size(shape_, elements.size());
  allocation_->memory->backend->read(allocation_->buffer, elements);
}

Device::Device(std::string_view backend, std::size_t index)
    : memory_(std::make_shared<Memory>(Memory{load_backend(backend, index)})) {}

std::string Device::name() const { return memory_->backend->name(); }

Usage Device::usage() const { return memory_->usage; }

Tensor Device::upload(const Shape& shape, std::span<const std::byte> elements) {
  require_size(shape, elements.size());
  auto allocation = std::make_shared<Allocation>(memory_, elements.size());
  memory_->backend->write(allocation->buffer, elements);
  return {shape, std::move(allocation)};
}

Plan Device::plan(const Operation& operation, const std::vector<Shape>& inputs,
                  std::uint64_t budget_bytes) const {
  const Backend& backend = *memory_->backend;
  return best_schedule(operation, read_network(operation, inputs), backend, budget_bytes)
      .plan(backend);
}

Result Device::run(const Operation& operation, const std::vector<Tensor>& inputs,
                   std::uint64_t budget_bytes) {
  std::vector<Shape> shapes;
  Allocations held;
  for (const Tensor& input : inputs) {
    if (!input.allocation_ || input.allocation_->memory != memory_) {
      throw std::invalid_argument("An input is not on this Device. Upload it here first.");
    }
    shapes.push_back(input.shape());
    held.push_back(input.allocation_);
  }
  Backend& backend = *memory_->backend;
  Network network = read_network(operation, shapes);
  Schedule schedule = best_schedule(operation, network, backend, budget_bytes);
  const Plan planned = schedule.plan(backend);
  planned.require(budget_bytes);
  if (!planned.obstacle.empty()) {
    throw std::length_error("Cannot run '" + operation.expression + "'. " + planned.obstacle);
  }

  Result result;
  held.resize(schedule.slots.size());
  for (std::size_t step = 0; step < schedule.steps.size(); ++step) {
    run_step(schedule, step, memory_, held);
    if (!schedule.spectrum || schedule.spectrum->step != step) continue;

    const SlotId slot = schedule.spectrum->slot;
    std::vector<double>& values = result.singular_values;
    values = read_reals(backend, network.type, held[slot]->buffer,
                        schedule.slots[slot].bytes / real_bytes(network.type));
    std::uint64_t& rank = network.extents.at(network.bond);
    result.truncation_error = truncate_spectrum(values, rank, operation.options.cutoff);
    if (values.size() == rank) continue;
    rank = values.size();
    schedule = make_schedule(operation, network, backend, schedule.method);
  }
  for (std::size_t i = 0; i < schedule.outputs.size(); ++i) {
    result.outputs.push_back({schedule.output_shapes[i], held[schedule.outputs[i]]});
  }
  return result;
}

}  // namespace peakmark::tensor
