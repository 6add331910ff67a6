#include <climits>
#include <cstring>

#include "parsers/loader_check.hpp"
#include "probe/base/files.hpp"
#include "probe/base/settings.hpp"
#include "probe/hooks/child_environment.hpp"

namespace peakmark::probe {
namespace {

enum class Candidate { passed_over, suitable, unsuitable };

Candidate judge(const char* file) {
  const long access = system_call(SYS_faccessat, AT_FDCWD, file, X_OK);
  // A seccomp filter may forbid the question.
  if (access != 0 && access != -EPERM) return Candidate::passed_over;
  const bool suits = LoaderCheck(read_file).loader_of(file) == Loader::suitable;
  return suits ? Candidate::suitable : Candidate::unsuitable;
}

[[gnu::noinline]] Candidate judge_in(std::string_view folder, std::string_view name) {
  if (folder.size() + name.size() >= PATH_MAX) return Candidate::passed_over;
  auto* const file = static_cast<char*>(alloca(folder.size() + name.size() + sizeof "/"));
  char* end = std::copy(folder.begin(), folder.end(), file);
  if (!folder.empty() && !name.empty()) *end++ = '/';
  *std::copy(name.begin(), name.end(), end) = '\0';
  return judge(file);
}

Candidate search(const char* name) {
  const char* folders = find_value(environ, "PATH");
  if (folders == nullptr) folders = "/bin:/usr/bin";
  while (true) {
    const char* const end = strchrnul(folders, ':');
    const Candidate found = judge_in({folders, end}, name);
    if (found != Candidate::passed_over || *end == '\0') return found;
    folders = end + 1;
  }
}

}  // namespace

bool LaunchedProgram::accepts_preload() const {
  if (path == nullptr) return true;
  if (is_searched && std::strchr(path, '/') == nullptr)
    return search(path) != Candidate::unsuitable;
  if (folder == AT_FDCWD || *path == '/') return judge(path) != Candidate::unsuitable;
  return judge_in(descriptor_path(folder).data(), path) != Candidate::unsuitable;
}

}  // namespace peakmark::probe
