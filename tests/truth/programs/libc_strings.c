/* Lets the C library allocate on its behalf: getline first (released before the peak), then
 * strdup and strndup of a 12,000,017-byte string.
 * Truth: peak heap 33,000,035 bytes, of which duplicate holds 21,000,018; no leak. */
#include "case.h"

static NOINLINE void read_long_line(char* text) {
  FILE* in = keep(fmemopen(text, 1000000, "r"));
  char* line = NULL;
  size_t capacity = 0;
  CHECK(getline(&line, &capacity, in) == 1000000);
  free(line);
  fclose(in);
}

static NOINLINE void duplicate(const char* text, char** copy) {
  copy[0] = keep(strdup(text));
  copy[1] = keep(strndup(text, 9000000));
}

int main(void) {
  char *text = touch(malloc(12000017), 12000016), *copy[2];
  text[12000016] = '\0';
  read_long_line(text);
  duplicate(text, copy);
  free(copy[0]);
  free(copy[1]);
  free(text);
  say("ok\n");
  return 0;
}
