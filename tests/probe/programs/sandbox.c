// Installs a seccomp filter, and then holds 20 MiB in small blocks or runs a command
// with no environment.
// usage: sandbox ROUTE RULE [fork | COMMAND...]
// RULE is `few`, which kills for all but the calls that this program needs, or `errno:CALL` or
// `kill:CALL`.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kBlockBytes = 64, kBlocks = (20 << 20) / kBlockBytes };

static void* volatile block;

static scmp_filter_ctx make_rules(const char* rule) {
  if (strcmp(rule, "few") != 0) {
    scmp_filter_ctx rules = seccomp_init(SCMP_ACT_ALLOW);
    const uint32_t action = rule[0] == 'k' ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(EPERM);
    seccomp_rule_add(rules, action, seccomp_syscall_resolve_name(strchr(rule, ':') + 1), 0);
    return rules;
  }
  scmp_filter_ctx rules = seccomp_init(SCMP_ACT_KILL_PROCESS);
  const char* const needed[] = {"write", "brk", "exit_group", "clone", "set_robust_list", "wait4"};
  for (size_t i = 0; i < sizeof needed / sizeof *needed; ++i) {
    seccomp_rule_add(rules, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(needed[i]), 0);
  }
  // The probe must judge by the arguments too.
  seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
                   SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
  seccomp_rule_add(rules, SCMP_ACT_ALLOW, SCMP_SYS(madvise), 1,
                   SCMP_A2(SCMP_CMP_EQ, MADV_DONTNEED));
  return rules;
}

static long install(const char* route, scmp_filter_ctx rules) {
  if (strcmp(route, "libseccomp") == 0) return seccomp_load(rules);
  static struct sock_filter steps[BPF_MAXINSNS];
  int ends[2];
  if (pipe(ends) != 0 || seccomp_export_bpf(rules, ends[1]) != 0) return -1;
  struct sock_fprog program = {read(ends[0], steps, sizeof steps) / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  if (strcmp(route, "prctl") == 0) return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  if (strcmp(route, "syscall") == 0) {
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
  }
  if (strcmp(route, "refused") == 0) {
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 1 << 30, &program) == 0;
  }
  if (strcmp(route, "strict") != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0) return -1;
  block = malloc(2000);
  return syscall(SYS_exit, write(1, "done\n", 5) != 5);
}

int main(int count, char** words) {
  if (count < 3 || install(words[1], make_rules(words[2])) != 0) return 2;
  if (count > 3 && strcmp(words[3], "fork") != 0) return execve(words[3], words + 3, NULL);
  int status = 0;
  if (count > 3 && fork() != 0) return wait(&status) < 0 || status != 0;
  for (int i = 0; i < kBlocks; ++i) block = malloc(kBlockBytes);
  return write(1, "done\n", 5) != 5;
}
