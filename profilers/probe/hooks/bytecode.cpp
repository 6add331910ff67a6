// Python compiles a module the first time that it is imported, which takes memory that no later run
// does. It puts the result in place with rename.
#include <sys/stat.h>

#include <string_view>

#include "probe/linking/linking.hpp"
#include "probe/process/process.hpp"

namespace peakmark::probe {

PEAKMARK_HOOK(int, rename, (const char* from, const char* to)) {
  const int result = next_rename(from, to);
  if (result != 0 || !std::string_view(to).ends_with(".pyc")) return result;
  const ProcessScope scope;
  struct stat facts {};
  if (scope.is_recording() && stat(to, &facts) == 0) {
    raise_to(record_file.header().bytecode_bytes, facts.st_size);
  }
  return result;
}

}  // namespace peakmark::probe
