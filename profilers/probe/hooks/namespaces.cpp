// A library in a namespace of dlmopen's gets a libc and a GPU driver of its own, and no preloads.
#include <dlfcn.h>

#include "probe/base/record_file.hpp"
#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {
namespace {

[[gnu::noinline]] void before_dlmopen(long space) {
  const ProcessScope scope;
  if (space == LM_ID_BASE) return;
  linkage.has_other_namespace = true;
  if (scope.is_recording()) record_file.set_flag(record::kOtherNamespace);
}

}  // namespace

/// The last call must compile to a jump: the loader searches the run path of whoever called it.
PEAKMARK_HOOK(void*, dlmopen, (long space, const char* file, int flags)) {
  before_dlmopen(space);
  return next_dlmopen(space, file, flags);
}

}  // namespace peakmark::probe
