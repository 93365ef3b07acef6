// Linked into sanitized tests. OpenSSL switches between jobs with _setjmp and _longjmp, and the sanitizers' wrappers of
// those assume that a thread has one stack. So these lead past them, to the C library's own.
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <cstddef>
#include <cstring>

namespace {

template <class Function>
Function* in_c_library(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(LIBC_SO, RTLD_LAZY), name));
}

auto* const kSetJump = in_c_library<int(void*)>("_setjmp");
auto* const kLongJump = in_c_library<void(void*, int)>("_longjmp");

template <class Function>
Function* in_sanitizer(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// These must be tail calls, so that the frame which is saved is the caller's.
extern "C" int _setjmp(void* place) { return kSetJump(place); }
extern "C" void _longjmp(void* place, int value) { kLongJump(place, value); }

// Before a throw, AddressSanitizer clears the marks of the frames that will be left, but only on a thread's own stack.
// A job's stack is a block of the heap, where the marks would stay and be taken for overflows.
extern "C" void __asan_handle_no_return() {
  using Locate = const char*(void*, char*, std::size_t, void**, std::size_t*);
  static auto* const locate = in_sanitizer<Locate>("__asan_locate_address");
  static auto* const clear = in_sanitizer<void(void*, std::size_t)>("__asan_unpoison_memory_region");
  static auto* const clear_thread_stack = in_sanitizer<void()>("__asan_handle_no_return");
  void* block = nullptr;
  std::size_t size = 0;
  const bool is_in_job = std::strcmp(locate(__builtin_frame_address(0), nullptr, 0, &block, &size), "heap") == 0;
  is_in_job ? clear(block, size) : clear_thread_stack();
}
