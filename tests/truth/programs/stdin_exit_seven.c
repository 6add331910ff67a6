/* Echoes its arguments in brackets, copies standard input in capitals, and exits with code 7.
 * Truth: peak heap 16,000,057 bytes in input_buffer. */
#include "case.h"

#include <ctype.h>

static NOINLINE char* input_buffer(void) { return keep(malloc(16000057)); }

int main(int argc, char** argv) {
  for (int i = 1; i < argc; i++) printf("[%s]\n", argv[i]);
  char* text = input_buffer();
  size_t length = fread(text, 1, 16000057, stdin);
  for (size_t i = 0; i < length; i++) putchar(toupper((unsigned char)text[i]));
  free(text);
  return 7;
}
