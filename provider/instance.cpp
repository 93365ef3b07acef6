#include "provider/instance.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace convoy::provider {
namespace {

template <class Function>
void* file_of(Function* function) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(function), &found);
  return found.dli_fbase;
}

// Only the application's own context follows its [random] section. The core's is an OSSL_LIB_CTX to us only if it comes
// from the libcrypto that we are linked with, which is not so in a program that carries its own.
OSSL_LIB_CTX* application_library_or(OSSL_LIB_CTX* child, const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core) {
  auto* const get_library = Functions(core).get<CONVOY_SLOT(CORE_GET_LIBCTX, core_get_libctx)>();
  if (file_of(get_library) != file_of(OSSL_LIB_CTX_new_child)) return child;
  return reinterpret_cast<OSSL_LIB_CTX*>(get_library(handle));
}

}  // namespace

Instance::Instance(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core)
    : child_(OSSL_LIB_CTX_new_child(handle, core)), library_(application_library_or(child_.get(), handle, core)) {
  if (!child_) throw std::runtime_error("cannot make a child library context");
}

Instance::~Instance() {
  p256_importer_.clear();
  if (OSSL_PROVIDER* loaded = default_) OSSL_PROVIDER_unload(loaded);
}

// Loaded at first use rather than with us. By then the application has loaded its own, in either order, and the child
// context mirrors that one, which draws on the application's [random] section. One loaded earlier would not.
OSSL_PROVIDER* Instance::default_provider() {
  OSSL_PROVIDER* known = default_.load(std::memory_order_acquire);
  if (known) return known;
  Owned<OSSL_PROVIDER> loaded(OSSL_PROVIDER_load(child_.get(), "default"));
  if (!loaded) throw std::runtime_error("OpenSSL's default provider cannot be loaded, and Convoy needs it");
  return default_.compare_exchange_strong(known, loaded.get()) ? loaded.release() : known;
}

const OSSL_ALGORITHM* Instance::default_algorithm(int operation, std::string_view name) {
  int no_cache = 0;
  const OSSL_ALGORITHM* algorithm = OSSL_PROVIDER_query_operation(default_provider(), operation, &no_cache);
  const std::string wanted = ":" + std::string(name) + ":";
  for (; algorithm && algorithm->algorithm_names; ++algorithm) {
    if ((":" + std::string(algorithm->algorithm_names) + ":").find(wanted) != std::string::npos) return algorithm;
  }
  return nullptr;
}

}  // namespace convoy::provider
