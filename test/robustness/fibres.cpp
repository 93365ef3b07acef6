// Linked into sanitized tests. OpenSSL switches between jobs with _setjmp and _longjmp, and the sanitizers' wrappers of
// those assume that a thread has one stack. So these lead past them, to the C library's own.
#include <dlfcn.h>
#include <gnu/lib-names.h>

namespace {

template <class Function>
Function* in_c_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(LIBC_SO, RTLD_LAZY), name));
}

auto* const kSetJump = in_c_library<int(void*)>("_setjmp");
auto* const kLongJump = in_c_library<void(void*, int)>("_longjmp");

}  // namespace

// These must be tail calls, so that the frame which is saved is the caller's.
extern "C" int _setjmp(void* place) { return kSetJump(place); }
extern "C" void _longjmp(void* place, int value) { kLongJump(place, value); }
