// Holds reserved huge pages, which the kernel leaves out of the RSS. With `shared`, so do three
// children. usage: huge_pages anonymous|memfd|segment|shared MIB
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

static void* take(const char* way, size_t bytes) {
  const int access = PROT_READ | PROT_WRITE;
  if (strcmp(way, "anonymous") == 0) {
    return mmap(NULL, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
  }
  if (strcmp(way, "segment") == 0) {
    const int segment = shmget(IPC_PRIVATE, bytes, SHM_HUGETLB | 0600);
    void* const start = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    return start;
  }
  return mmap(NULL, bytes, access, MAP_SHARED, memfd_create("pages", MFD_HUGETLB), 0);
}

int main(int count, char** words) {
  if (count != 3) return 2;
  const size_t bytes = strtoul(words[2], NULL, 10) << 20;
  void* const start = take(words[1], bytes);
  if (start == MAP_FAILED) return 1;
  for (int i = 0; i < 3 && strcmp(words[1], "shared") == 0; ++i) {
    if (fork() == 0) break;
  }
  memset(start, 1, bytes);
  sleep(3);
  while (wait(NULL) > 0) {
  }
  return 0;
}
