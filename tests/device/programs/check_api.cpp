// Compiles only if the hook's declarations agree with the toolkit's.
#if __has_include(<cuda.h>)
#include <cuda.h>

#include "../../../profilers/device/cuda/api.hpp"

using namespace peakmark::device::cuda;

#define SAME_PLACE(Ours, ours, Theirs, theirs) \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs))

static_assert(kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY && kNotFound == CUDA_ERROR_NOT_FOUND);
static_assert(kPerThreadLookUp == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
static_assert(kIntegratedAttribute == CU_DEVICE_ATTRIBUTE_INTEGRATED);
static_assert(Location::kDevice == CU_MEM_LOCATION_TYPE_DEVICE);
static_assert(Placement::kPinned == CU_MEM_ALLOCATION_TYPE_PINNED);
static_assert(kChildGraphNode == CU_GRAPH_NODE_TYPE_GRAPH);
static_assert(kAllocationNode == CU_GRAPH_NODE_TYPE_MEM_ALLOC);
static_assert(kFreeNode == CU_GRAPH_NODE_TYPE_MEM_FREE);
static_assert(VolumeShape::kLayeredOrCubemap == (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
static_assert(VolumeShape::kSparseOrDeferred ==
              (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING));
#if CUDA_VERSION >= 13000
static_assert(Placement::kManaged == CU_MEM_ALLOCATION_TYPE_MANAGED);
#endif

static_assert(sizeof(AllocationNode) == sizeof(CUDA_MEM_ALLOC_NODE_PARAMS));
SAME_PLACE(AllocationNode, bytes, CUDA_MEM_ALLOC_NODE_PARAMS, bytesize);
SAME_PLACE(AllocationNode, address, CUDA_MEM_ALLOC_NODE_PARAMS, dptr);
SAME_PLACE(Location, id, CUmemLocation, id);
SAME_PLACE(Placement, location, CUmemPoolProps, location);
SAME_PLACE(Placement, location, CUmemAllocationProp, location);
SAME_PLACE(ArrayShape, format, CUDA_ARRAY_DESCRIPTOR, Format);
SAME_PLACE(ArrayShape, channels, CUDA_ARRAY_DESCRIPTOR, NumChannels);
SAME_PLACE(VolumeShape, depth, CUDA_ARRAY3D_DESCRIPTOR, Depth);
SAME_PLACE(VolumeShape, format, CUDA_ARRAY3D_DESCRIPTOR, Format);
SAME_PLACE(VolumeShape, flags, CUDA_ARRAY3D_DESCRIPTOR, Flags);
#endif
