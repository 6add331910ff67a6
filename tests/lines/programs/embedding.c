/* embedding LIBPYTHON: runs a line of Python, and then goes on without the interpreter. */
#include <dlfcn.h>
#include <stdlib.h>

#ifdef LINKED
/* The program gets a copy of its own. */
extern char PyCode_Type[];
char* volatile type;
#endif

int main(int count, char** words) {
#ifdef LINKED
  type = PyCode_Type;
#endif
  void* const python = dlopen(words[count - 1], RTLD_NOW | RTLD_GLOBAL);
  dlclose(dlopen("libresolv.so.2", RTLD_NOW));
  ((void (*)(void))dlsym(python, "Py_Initialize"))();
  ((int (*)(const char*))dlsym(python, "PyRun_SimpleString"))("\nx = bytearray(9 << 20)");
  ((void (*)(void))dlsym(python, "Py_Finalize"))();
  dlclose(python);
  void* volatile block = malloc(10);
  free(block);
}
