#include "provider/host.h"

#include <dlfcn.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "provider/dispatch.h"

namespace convoy::provider {
namespace {

using GetLibrary = CONVOY_SLOT(CORE_GET_LIBCTX, core_get_libctx);

std::atomic<const OSSL_DISPATCH*> served_core{nullptr};

template <class Function>
Dl_info file_of(Function* function) {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(function), &found);
  return found;
}

// Where this thread is collecting providers. Another thread's load may reach the callback too, and then finds null.
thread_local std::vector<const OSSL_CORE_HANDLE*>* collected = nullptr;

int collect(const OSSL_CORE_HANDLE* provider, void* /*argument*/) {
  if (!collected) return 1;
  return guarded([&] {
    collected->push_back(provider);
    return 1;
  });
}

}  // namespace

bool HostProvider::manages(std::string_view key_type) const {
  const auto listed = algorithms(OSSL_OP_KEYMGMT);
  const bool is_listed = std::ranges::any_of(listed, [&](const auto& each) { return goes_by(each, key_type); });
  auto* const release = CONVOY_SLOT(PROVIDER_UNQUERY_OPERATION, provider_unquery_operation)::in(functions);
  if (release) release(context, OSSL_OP_KEYMGMT, listed.data());
  return is_listed;
}

std::span<const OSSL_ALGORITHM> HostProvider::algorithms(int operation) const {
  auto* const query = CONVOY_SLOT(PROVIDER_QUERY_OPERATION, provider_query_operation)::in(functions);
  int no_cache = 0;
  const OSSL_ALGORITHM* first = query ? query(context, operation, &no_cache) : nullptr;
  const OSSL_ALGORITHM* end = first;
  while (end && end->algorithm_names) ++end;
  return {first, end};
}

const OSSL_ALGORITHM* HostProvider::algorithm(int operation, std::string_view wanted) const {
  for (const OSSL_ALGORITHM& each : algorithms(operation)) {
    if (goes_by(each, wanted)) return &each;
  }
  return nullptr;
}

bool goes_by(const OSSL_ALGORITHM& algorithm, std::string_view name) {
  for (std::string_view rest = algorithm.algorithm_names;;) {
    const std::size_t colon = rest.find(':');
    if (rest.substr(0, colon) == name) return true;
    if (colon == std::string_view::npos) return false;
    rest.remove_prefix(colon + 1);
  }
}

// The core tells a new subscriber of each active provider at once. A child library context would stay subscribed, and
// then could not be freed after its parent.
std::vector<HostProvider> providers_beside(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core) {
  std::vector<const OSSL_CORE_HANDLE*> handles;
  collected = &handles;
  const int is_subscribed = CONVOY_SLOT(PROVIDER_REGISTER_CHILD_CB, provider_register_child_cb)::in(core)(
      handle, collect, [](const OSSL_CORE_HANDLE*, void*) { return 1; }, [](const char*, void*) { return 1; }, nullptr);
  collected = nullptr;
  if (!is_subscribed) throw std::bad_alloc();
  CONVOY_SLOT(PROVIDER_DEREGISTER_CHILD_CB, provider_deregister_child_cb)::in(core)(handle);

  std::vector<HostProvider> providers;
  for (const OSSL_CORE_HANDLE* each : handles) {
    if (each == handle) continue;
    providers.push_back({CONVOY_SLOT(PROVIDER_NAME, provider_name)::in(core)(each),
                         CONVOY_SLOT(PROVIDER_GET0_PROVIDER_CTX, provider_get0_provider_ctx)::in(core)(each),
                         CONVOY_SLOT(PROVIDER_GET0_DISPATCH, provider_get0_dispatch)::in(core)(each)});
  }
  return providers;
}

// The core hands out this one of its public functions as it is.
bool is_our_libcrypto(const OSSL_DISPATCH* core) {
  return CONVOY_SLOT(CRYPTO_SECURE_ALLOCATED, CRYPTO_secure_allocated)::in(core) == CRYPTO_secure_allocated;
}

bool serve(const OSSL_DISPATCH* core) {
  const OSSL_DISPATCH* first = nullptr;
  return served_core.compare_exchange_strong(first, core) || first == core;
}

void* find_host_function(const char* name, void* ours) {
  if (is_our_libcrypto(served_core)) return ours;
  const Dl_info host = file_of(GetLibrary::in(served_core));
  void* library =
      dlopen(host.dli_fname, RTLD_LAZY | RTLD_NOLOAD);  // Null for the program itself, which is searched first.
  void* function = dlsym(library ? library : RTLD_DEFAULT, name);
  if (library) dlclose(library);
  return function && file_of(function).dli_fbase == host.dli_fbase ? function : nullptr;
}

HostErrorsDropped::HostErrorsDropped() {
  CONVOY_SLOT(CORE_SET_ERROR_MARK, core_set_error_mark)::in(served_core)(nullptr);
}

HostErrorsDropped::~HostErrorsDropped() {
  CONVOY_SLOT(CORE_POP_ERROR_TO_MARK, core_pop_error_to_mark)::in(served_core)(nullptr);
}

}  // namespace convoy::provider
