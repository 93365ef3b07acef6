#include "gpu/opencl/signal_guard.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <new>
#include <vector>

#include "core/base/lasting.h"

namespace convoy::gpu {
namespace {

using LoadAddresses = std::vector<ElfW(Addr)>;

// The loader holds a lock meanwhile, which an exception would leave held.
int note_library(dl_phdr_info* library, std::size_t /*size*/, void* list) noexcept {
  try {
    static_cast<LoadAddresses*>(list)->push_back(library->dlpi_addr);
    return 0;
  } catch (const std::bad_alloc&) {
    return 1;
  }
}

const LoadAddresses& application_libraries() {
  static Lasting<LoadAddresses> libraries;
  return libraries.get([] {
    LoadAddresses found;
    if (dl_iterate_phdr(note_library, &found) != 0) throw std::bad_alloc();
    return found;
  });
}

bool is_in_driver(void (*handler)(int)) {
  Dl_info symbol;
  void* library = nullptr;
  return dladdr1(reinterpret_cast<void*>(handler), &symbol, &library, RTLD_DL_LINKMAP) != 0 &&
         std::ranges::count(application_libraries(), static_cast<link_map*>(library)->l_addr) == 0;
}

}  // namespace

SignalGuard::SignalGuard() {
  application_libraries();
  for (int number = 1; number < std::ssize(saved_); ++number) sigaction(number, nullptr, &saved_[number]);
}

SignalGuard::~SignalGuard() {
  for (int number = 1; number < std::ssize(saved_); ++number) {
    struct sigaction current {};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != saved_[number].sa_handler && is_in_driver(current.sa_handler)) {
      sigaction(number, &saved_[number], nullptr);
    }
  }
}

}  // namespace convoy::gpu
