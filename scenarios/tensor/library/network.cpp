#include "network.hpp"

#include <algorithm>
#include <numeric>

namespace peakmark::tensor {
namespace {

using Kind = Operation::Kind;

class Reader {
 public:
  Reader(const Operation& operation, const std::vector<Shape>& shapes)
      : operation_(operation), shapes_(shapes) {}

  Network read() {
    std::string text = operation_.expression;
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    if (arrow == std::string::npos) reject("it has no '->'. Write it as in ab,bc->ac");
    network_.inputs = split(text.substr(0, arrow));
    network_.outputs = split(text.substr(arrow + 2));
    check_counts();
    read_extents();
    check_modes();
    if (operation_.kind != Kind::contract) size_bond();
    return network_;
  }

 private:
  [[noreturn]] void reject(const std::string& reason) const {
    throw std::invalid_argument("Cannot use '" + operation_.expression + "': " + reason + ".");
  }

  [[noreturn]] void reject(char mode, const std::string& reason) const {
    reject(std::string("the mode '") + mode + "' " + reason);
  }

  [[nodiscard]] std::vector<Modes> split(const std::string& text) const {
    std::vector<Modes> tensors(1);
    for (const char mode : text) {
      if (mode == ',') {
        tensors.emplace_back();
        continue;
      }
      const bool is_letter = (mode >= 'a' && mode <= 'z') || (mode >= 'A' && mode <= 'Z');
      if (!is_letter) reject("a mode is one letter, from a to z or from A to Z");
      if (tensors.back().find(mode) != Modes::npos) reject(mode, "is twice in one tensor");
      tensors.back() += mode;
    }
    return tensors;
  }

  void check_counts() const {
    const std::size_t inputs = network_.inputs.size();
    if (operation_.kind == Kind::qr || operation_.kind == Kind::svd) {
      if (inputs != 1) reject("qr and svd take one tensor");
    } else if (inputs != 2 && inputs != 3) {
      reject("a contraction takes two or three tensors");
    }
    if (network_.outputs.size() != (operation_.kind == Kind::contract ? 1 : 2)) {
      reject("contract gives one tensor, and a decomposition gives two");
    }
    if (inputs != shapes_.size()) {
      reject("it names " + std::to_string(inputs) + " inputs, but was given " +
             std::to_string(shapes_.size()));
    }
  }

  void read_extents() {
    network_.type = shapes_.front().type;
    for (std::size_t i = 0; i < shapes_.size(); ++i) {
      const Modes& modes = network_.inputs[i];
      const std::vector<std::uint64_t>& extents = shapes_[i].extents;
      if (shapes_[i].type != network_.type) reject("its inputs differ in data type");
      if (modes.size() != extents.size()) {
        reject("'" + modes + "' stands for a tensor of " + std::to_string(extents.size()) +
               " modes");
      }
      for (std::size_t axis = 0; axis < modes.size(); ++axis) {
        if (extents[axis] == 0) reject(modes[axis], "has an extent of 0");
        const std::uint64_t known =
            network_.extents.try_emplace(modes[axis], extents[axis]).first->second;
        if (known == extents[axis]) continue;
        reject(modes[axis], "has the extents " + std::to_string(known) + " and " +
                                std::to_string(extents[axis]));
      }
    }
  }

  void check_modes() {
    const Modes in = std::accumulate(network_.inputs.begin(), network_.inputs.end(), Modes());
    const Modes out = std::accumulate(network_.outputs.begin(), network_.outputs.end(), Modes());
    for (const char mode : in + out) {
      if (std::ranges::count(in, mode) + std::ranges::count(out, mode) == 2) continue;
      reject(mode, "must be in exactly two tensors: two inputs, to be summed, or one on each side");
    }
    if (operation_.kind == Kind::contract) return;
    const Modes bonds = shared_with(network_.outputs[0], network_.outputs[1]);
    if (bonds.size() != 1) reject("the two outputs must share one new mode, as in ab->ax,xb");
    network_.bond = bonds.front();
  }

  void size_bond() {
    const SvdOptions& options = operation_.options;
    const bool is_share = options.cutoff >= 0 && options.cutoff <= 1;
    if (!is_share) reject("its cutoff is not between 0 and 1");
    const bool truncates = operation_.kind != Kind::qr && options.max_rank != 0;
    const Modes bond(1, network_.bond);
    const std::uint64_t rank = std::min({network_.elements(without(network_.outputs[0], bond)),
                                         network_.elements(without(network_.outputs[1], bond)),
                                         truncates ? options.max_rank : kMaxSizeBytes});
    network_.extents[network_.bond] = rank;
  }

  const Operation& operation_;
  const std::vector<Shape>& shapes_;
  Network network_;
};

}  // namespace

Network read_network(const Operation& operation, const std::vector<Shape>& shapes) {
  return Reader(operation, shapes).read();
}

}  // namespace peakmark::tensor
