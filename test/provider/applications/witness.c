// Preloaded into a program, it reports each thread that the program starts and each library that it opens.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  __typeof__(pthread_create)* next = dlsym(RTLD_NEXT, "pthread_create");
  fputs("witness: starting a thread\n", stderr);
  return next(thread, attributes, body, argument);
}

void* dlopen(const char* path, int flags) {
  __typeof__(dlopen)* next = dlsym(RTLD_NEXT, "dlopen");
  if (path) fprintf(stderr, "witness: loading %s\n", basename(path));
  return next(path, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
