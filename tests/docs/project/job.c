// Holds a table and an index for a number of rows, given directly or in a file.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_BYTES_PER_ROW = 4, INDEX_BYTES_PER_ROW = 1 };

static char* filled(size_t bytes) {
  char* const block = malloc(bytes);
  if (block == NULL) abort();
  return memset(block, 1, bytes);
}

static size_t rows_in(const char* argument) {
  char line[32] = "";
  FILE* const file = fopen(argument, "r");
  if (file == NULL) return strtoul(argument, NULL, 10);
  const size_t rows = fgets(line, sizeof line, file) == NULL ? 0 : strtoul(line, NULL, 10);
  fclose(file);
  return rows;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const size_t rows = rows_in(argv[1]) + 1;
  char* const table = filled(rows * TABLE_BYTES_PER_ROW);
  char* const index = filled(rows * INDEX_BYTES_PER_ROW);
  printf("%d\n", table[rows / 2] + index[rows / 2]);
  free(index);  // The table is left, so that the examples of leaks have one.
  return 0;     // NOLINT(clang-analyzer-unix.Malloc)
}
