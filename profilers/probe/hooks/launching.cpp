// exec and spawn: the probe follows a program into its children, whatever environment it gives
// them.
#include <cstdarg>
#include <cstdio>

#include "probe/base/files.hpp"
#include "probe/hooks/child_environment.hpp"
#include "probe/hooks/launch_notes.hpp"
#include "probe/linking/linking.hpp"

namespace peakmark::probe {
namespace {

using Strings = char* const*;

template <class Call>
int exec_program(const LaunchedProgram& program, Strings environment, Call call) {
  ensure_started();
  return with_probe_variables(environment, program, [&](Strings whole) {
    record::Launch* const launch = note_launch(own_pid(), clock_ns(), program.path);
    const int result = call(whole);
    if (launch != nullptr) store(launch->pid, 0);
    return result;
  });
}

template <class Call>
int spawn_program(pid_t* result, const LaunchedProgram& program, Strings environment, Call call) {
  ensure_started();
  const std::int64_t time_ns = clock_ns();
  pid_t child = 0;
  const int error = with_probe_variables(environment, program,
                                         [&](Strings whole) { return call(&child, whole); });
  if (error != 0) return error;
  note_launch(child, time_ns, program.path);
  if (result != nullptr) *result = child;
  return 0;
}

/// Calls with the arguments of an `execl` as an array. `rest` is then past their null.
template <class Call>
int with_listed_arguments(const char* first, va_list& rest, Call call) {
  std::size_t count = 0;
  va_list counting;
  va_copy(counting, rest);
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);

  auto** const arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i <= count; ++i) arguments[i] = va_arg(rest, char*);
  return call(arguments);
}

/// `system` and `popen` read `environ` inside libc, so it is swapped for the call, if it must be.
template <class Call>
auto with_whole_environ(Call call) {
  ensure_started();
  note_launch(0, 0, nullptr);
  char** const given = environ;
  return with_probe_variables(given, {"/bin/sh"}, [&](Strings whole) {
    if (whole == given) return call();
    environ = const_cast<char**>(whole);
    const auto result = call();
    if (environ == whole) environ = given;
    return result;
  });
}

}  // namespace

PEAKMARK_HOOK(int, execve, (const char* path, Strings arguments, Strings environment)) {
  return exec_program({path}, environment,
                      [&](Strings whole) { return next_execve(path, arguments, whole); });
}

PEAKMARK_HOOK(int, execvpe, (const char* name, Strings arguments, Strings environment)) {
  return exec_program({.path = name, .is_searched = true}, environment,
                      [&](Strings whole) { return next_execvpe(name, arguments, whole); });
}

PEAKMARK_HOOK(int, fexecve, (int file, Strings arguments, Strings environment)) {
  return exec_program({.path = "", .folder = file}, environment,
                      [&](Strings whole) { return next_fexecve(file, arguments, whole); });
}

PEAKMARK_HOOK(int, execveat,
              (int folder, const char* path, Strings arguments, Strings environment, int flags)) {
  return exec_program({.path = path, .folder = folder}, environment, [&](Strings whole) {
    return next_execveat(folder, path, arguments, whole, flags);
  });
}

PEAKMARK_HOOK(int, execv, (const char* path, Strings arguments)) {
  return exec_program({path}, environ, [&](Strings whole) {
    return whole == environ ? next_execv(path, arguments) : next_execve(path, arguments, whole);
  });
}

PEAKMARK_HOOK(int, execvp, (const char* name, Strings arguments)) {
  return exec_program({.path = name, .is_searched = true}, environ, [&](Strings whole) {
    return whole == environ ? next_execvp(name, arguments) : next_execvpe(name, arguments, whole);
  });
}

#define PEAKMARK_LISTS_ARGUMENTS(name, call)                                                     \
  PEAKMARK_HOOK(int, name, (const char* path, const char* first, ...)) {                         \
    va_list rest;                                                                                \
    va_start(rest, first);                                                                       \
    const int result = with_listed_arguments(first, rest, [&](Strings listed) { return call; }); \
    va_end(rest);                                                                                \
    return result;                                                                               \
  }

PEAKMARK_LISTS_ARGUMENTS(execl, hook_execv(path, listed))
PEAKMARK_LISTS_ARGUMENTS(execlp, hook_execvp(path, listed))
PEAKMARK_LISTS_ARGUMENTS(execle, hook_execve(path, listed, va_arg(rest, Strings)))

PEAKMARK_HOOK(int, posix_spawn,
              (pid_t * result, const char* path, const void* actions, const void* attributes,
               Strings arguments, Strings environment)) {
  return spawn_program(result, {path}, environment, [&](pid_t* child, Strings whole) {
    return next_posix_spawn(child, path, actions, attributes, arguments, whole);
  });
}

PEAKMARK_HOOK(int, posix_spawnp,
              (pid_t * result, const char* name, const void* actions, const void* attributes,
               Strings arguments, Strings environment)) {
  return spawn_program(
      result, {.path = name, .is_searched = true}, environment, [&](pid_t* child, Strings whole) {
        return next_posix_spawnp(child, name, actions, attributes, arguments, whole);
      });
}

PEAKMARK_HOOK(int, system, (const char* command)) {
  return note_shell_status(with_whole_environ([&] { return next_system(command); }));
}

PEAKMARK_HOOK(FILE*, popen, (const char* command, const char* mode)) {
  return with_whole_environ([&] { return next_popen(command, mode); });
}

}  // namespace peakmark::probe
