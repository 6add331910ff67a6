#include "gather_kernel.hpp"

namespace peakmark::tensor {
namespace {

constexpr unsigned kThreads = 256;
constexpr std::uint64_t kMaxBlocks = 65535;

template <typename Real>
__global__ void gather_kernel(const Gather gather, std::uint64_t components, const void* source,
                              const void* scale, void* target) {
  const std::uint64_t step = std::uint64_t{gridDim.x} * blockDim.x;
  for (std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
       index < gather.elements; index += step) {
    gather_element(gather, components, static_cast<const Real*>(source),
                   static_cast<const Real*>(scale), static_cast<Real*>(target), index);
  }
}

}  // namespace

cudaError_t launch_gather(const Gather& gather, bool is_double, std::uint64_t components,
                          const void* source, const void* scale, void* target) {
  const std::uint64_t needed = (gather.elements + kThreads - 1) / kThreads;
  const auto blocks = static_cast<unsigned>(needed < kMaxBlocks ? needed : kMaxBlocks);
  const auto kernel = is_double ? gather_kernel<double> : gather_kernel<float>;
  kernel<<<blocks, kThreads>>>(gather, components, source, scale, target);
  return cudaGetLastError();
}

}  // namespace peakmark::tensor
