#include <algorithm>
#include <map>
#include <tuple>

#include "checked.hpp"
#include "schedule.hpp"

namespace peakmark::tensor {
namespace {

struct Operand {
  SlotId slot;
  Modes modes;
};

/// Where each mode of a tensor steps in its buffer.
using Strides = std::map<char, std::uint64_t>;

class Planner {
 public:
  Planner(const Operation& operation, const Network& network, const Backend& backend)
      : operation_(operation), network_(network), backend_(backend) {}

  Schedule plan(Method method) {
    schedule_.method = method;
    std::vector<Operand> inputs;
    for (const Modes& modes : network_.inputs) {
      inputs.push_back({add_slot(&Parts::inputs, network_.elements(modes)), modes});
    }
    if (inputs.size() == 3) {
      std::rotate(inputs.begin(), inputs.begin() + static_cast<std::ptrdiff_t>(method.pairing),
                  inputs.end());
      inputs = {multiply(inputs[0], inputs[1], ""), inputs[2]};
    }

    if (operation_.kind == Operation::Kind::contract) {
      const Modes& wanted = network_.outputs[0];
      add_output(in_order(multiply(inputs[0], inputs[1], wanted), wanted));
      return schedule_;
    }
    const Modes rows = without(network_.outputs[0], bond());
    const Modes columns = without(network_.outputs[1], bond());
    // Not every back end takes a wide SVD, so it gets the transpose and the factors swap roles.
    const bool is_qr = operation_.kind == Operation::Kind::qr;
    const bool is_swapped = !is_qr && network_.elements(rows) < network_.elements(columns);
    const Modes order = is_swapped ? columns + rows : rows + columns;
    const Operand matrix = inputs.size() == 1
                               ? copy(inputs[0], order)
                               : in_order(multiply(inputs[0], inputs[1], order), order);
    if (is_qr) {
      qr(matrix, rows, columns);
    } else {
      svd(matrix, is_swapped ? columns : rows, is_swapped ? rows : columns, is_swapped);
    }
    return schedule_;
  }

 private:
  [[nodiscard]] Modes bond() const { return {network_.bond}; }

  SlotId add_bytes(std::uint64_t Parts::*part, std::uint64_t bytes) {
    schedule_.slots.push_back({part, bytes});
    return schedule_.slots.size() - 1;
  }

  SlotId add_slot(std::uint64_t Parts::*part, std::uint64_t elements) {
    return add_bytes(part, product({elements, element_bytes(network_.type)}));
  }

  SlotId add_workspace(const Workspace& workspace) {
    if (schedule_.obstacle.empty()) schedule_.obstacle = workspace.obstacle;
    return add_bytes(&Parts::workspace, workspace.bytes);
  }

  /// A step that calls a routine of the back end with `shape` and the slots' buffers.
  void add_step(const std::string& name, auto routine, const auto& shape, auto... slots) {
    const auto run = [=](Backend& backend, const BufferOf& buffer_of) {
      (backend.*routine)(shape, buffer_of(slots)...);
    };
    schedule_.steps.push_back({name, {slots...}, run});
  }

  void add_output(const Operand& output) {
    schedule_.slots[output.slot].part = &Parts::outputs;
    schedule_.outputs.push_back(output.slot);
    Shape& shape = schedule_.output_shapes.emplace_back(Shape{network_.type});
    for (const char mode : output.modes) shape.extents.push_back(network_.extents.at(mode));
  }

  [[nodiscard]] Strides dense_strides(const Modes& modes, std::uint64_t stride = 1) const {
    Strides strides;
    for (const char mode : modes) {
      strides[mode] = stride;
      stride = product({stride, network_.extents.at(mode)});
    }
    return strides;
  }

  /// A factor of a decomposition: its modes, and the new bond.
  [[nodiscard]] Strides factor_strides(const Modes& modes, std::uint64_t stride,
                                       std::uint64_t bond_stride) const {
    Strides strides = dense_strides(modes, stride);
    strides[network_.bond] = bond_stride;
    return strides;
  }

  Operand gather(const std::string& name, SlotId source, const Strides& strides, const Modes& modes,
                 Gather how = {}, std::optional<SlotId> scale = {}) {
    for (const char mode : modes) {
      const std::uint64_t extent = network_.extents.at(mode);
      const std::uint64_t last = how.axes - 1;
      if (how.axes != 0 && how.strides[last] * how.extents[last] == strides.at(mode)) {
        how.extents[last] *= extent;  // One axis fewer is one division fewer for each element.
      } else {
        how.extents[how.axes] = extent;
        how.strides[how.axes++] = strides.at(mode);
      }
    }
    how.elements = network_.elements(modes);
    const SlotId target = add_slot(&Parts::working_copies, how.elements);
    add_step(name, &Backend::gather, TypedGather{network_.type, how}, source,
             scale.value_or(source), target);
    return {target, modes};
  }

  Operand copy(const Operand& source, const Modes& order) {
    return gather("copy " + source.modes + "->" + order, source.slot, dense_strides(source.modes),
                  order);
  }

  Operand in_order(const Operand& source, const Modes& order) {
    return source.modes == order ? source : copy(source, order);
  }

  static bool is_matrix(const Operand& operand, const Modes& summed) {
    return operand.modes.starts_with(summed) || operand.modes.ends_with(summed);
  }

  /// The order of the summed modes that leaves least to copy.
  [[nodiscard]] Modes summed_order(const Operand& a, const Operand& b) const {
    const auto copied = [&](const Modes& summed) {
      return sum({is_matrix(a, summed) ? 0 : network_.elements(a.modes),
                  is_matrix(b, summed) ? 0 : network_.elements(b.modes)});
    };
    const Modes as_in_a = shared_with(a.modes, b.modes);
    const Modes as_in_b = shared_with(b.modes, a.modes);
    return copied(as_in_b) < copied(as_in_a) ? as_in_b : as_in_a;
  }

  /// The result's modes are in the `wanted` order where that costs nothing.
  Operand multiply(Operand a, Operand b, const Modes& wanted) {
    if (!wanted.empty() && b.modes.find(wanted.front()) != Modes::npos) std::swap(a, b);
    const Modes summed = summed_order(a, b);
    const auto free_modes = [&](const Operand& operand) {
      return wanted.empty() ? without(operand.modes, summed) : shared_with(wanted, operand.modes);
    };
    if (!is_matrix(a, summed)) a = copy(a, free_modes(a) + summed);
    if (!is_matrix(b, summed)) b = copy(b, summed + free_modes(b));

    const Modes rows = without(a.modes, summed);
    const Modes columns = without(b.modes, summed);
    const Product shape{.type = network_.type,
                        .m = network_.elements(rows),
                        .n = network_.elements(columns),
                        .k = network_.elements(summed),
                        .is_a_transposed = !a.modes.ends_with(summed),
                        .is_b_transposed = !b.modes.starts_with(summed)};
    const SlotId result = add_slot(&Parts::intermediates, product({shape.m, shape.n}));
    const SlotId work = add_workspace(backend_.multiply_workspace(shape));
    add_step("multiply " + a.modes + "," + b.modes, &Backend::multiply, shape, a.slot, b.slot,
             result, work);
    return {result, rows + columns};
  }

  void qr(const Operand& a, const Modes& rows, const Modes& columns) {
    const Matrix whole{network_.type, network_.elements(rows), network_.elements(columns)};
    const Matrix q{whole.type, whole.rows, std::min(whole.rows, whole.columns)};
    const SlotId tau = add_slot(&Parts::workspace, q.columns);
    add_step("qr", &Backend::reflect, whole, a.slot, tau,
             add_workspace(backend_.reflect_workspace(whole)));
    const Operand r =
        gather("write " + network_.outputs[1], a.slot, factor_strides(columns, whole.rows, 1),
               network_.outputs[1], {.upper_rows = whole.rows});
    add_step("form Q", &Backend::form_q, q, a.slot, tau,
             add_workspace(backend_.form_q_workspace(q)));
    const Modes& wanted = network_.outputs[0];
    const bool is_in_place = q.columns == whole.columns && wanted == rows + bond();
    add_output(is_in_place
                   ? Operand{a.slot, wanted}
                   : gather("write " + wanted, a.slot, factor_strides(rows, 1, q.rows), wanted));
    add_output(r);
  }

  void svd(const Operand& a, const Modes& rows, const Modes& columns, bool is_swapped) {
    const Matrix shape{network_.type, network_.elements(rows), network_.elements(columns)};
    const std::uint64_t rank = shape.columns;
    const std::optional<Workspace> in_place =
        schedule_.method.is_svd_in_place ? backend_.svd_in_place_workspace(shape) : std::nullopt;
    const SlotId u =
        in_place ? a.slot : add_slot(&Parts::intermediates, product({shape.rows, rank}));
    const SlotId s = add_bytes(&Parts::intermediates, product({rank, real_bytes(shape.type)}));
    const SlotId vh = add_slot(&Parts::intermediates, product({rank, rank}));
    schedule_.spectrum = {schedule_.steps.size(), s};
    if (in_place) {
      add_step("svd in place", &Backend::svd_in_place, shape, a.slot, s, vh,
               add_workspace(*in_place));
    } else {
      add_step("svd", &Backend::svd, shape, a.slot, u, s, vh,
               add_workspace(backend_.svd_workspace(shape)));
    }

    const auto write = [&](bool is_left, SlotId factor, const Strides& strides) {
      const Modes& modes = network_.outputs[is_left ? 0 : 1];
      if (operation_.options.absorb != (is_left ? Absorb::left : Absorb::right)) {
        return gather("write " + modes, factor, strides, modes);
      }
      return gather("write " + modes, factor, strides, modes,
                    {.scale_stride = strides.at(network_.bond), .scale_extent = rank}, s);
    };
    const Operand from_u = write(!is_swapped, u, factor_strides(rows, 1, shape.rows));
    const Operand from_vh = write(is_swapped, vh, factor_strides(columns, rank, 1));
    add_output(is_swapped ? from_vh : from_u);
    add_output(is_swapped ? from_u : from_vh);
  }

  const Operation& operation_;
  const Network& network_;
  const Backend& backend_;
  Schedule schedule_;
};

}  // namespace

Schedule make_schedule(const Operation& operation, const Network& network, const Backend& backend,
                       Method method) {
  return Planner(operation, network, backend).plan(method);
}

Schedule best_schedule(const Operation& operation, const Network& network, const Backend& backend,
                       std::uint64_t budget_bytes) {
  backend.require(network.type);
  std::optional<Schedule> best;
  std::tuple<bool, std::uint64_t> least;
  for (const bool is_svd_in_place : {false, true}) {
    const auto [has_obstacle, bytes] = least;
    if (best && !has_obstacle && (budget_bytes == 0 || bytes <= budget_bytes)) break;
    for (std::size_t pairing = 0; pairing < (network.inputs.size() == 3 ? 3 : 1); ++pairing) {
      try {
        Schedule schedule = make_schedule(operation, network, backend, {pairing, is_svd_in_place});
        const Plan plan = schedule.plan(backend);
        const std::tuple cost(!plan.obstacle.empty(), plan.bytes);
        if (best && cost >= least) continue;
        best = std::move(schedule);
        least = cost;
      } catch (const std::overflow_error&) {
        continue;  // An outer product can overflow where another pairing is small.
      }
    }
  }
  if (!best) throw_overflow();
  return std::move(*best);
}

}  // namespace peakmark::tensor
