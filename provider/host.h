// The libcrypto that loaded Convoy, and its providers. It need not be the libcrypto that Convoy is linked with: a
// program may carry its own, or use another major version. So this goes through the functions that the core hands a
// provider.
#pragma once

#include <openssl/core.h>

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "provider/properties.h"

namespace convoy::provider {

// An active provider in a library context. It lasts as long as the context does, even if it is unloaded.
struct HostProvider {
  std::string_view name;
  void* context;
  const OSSL_DISPATCH* functions;

  bool manages(std::string_view key_type) const;

  // These are for the default provider, whose lists are constant.
  std::span<const OSSL_ALGORITHM> algorithms(int operation) const;
  const OSSL_ALGORITHM* algorithm(int operation, std::string_view wanted) const;  // Null if it has none.
  std::vector<const OSSL_ALGORITHM*> algorithms_for(int operation, std::initializer_list<std::string_view> names) const;
  bool is_at_least(int major, int minor) const;
};

// In the order in which OpenSSL considers them, without Convoy itself. From now on `preference` follows the library
// context, so it must last as long as Convoy is loaded there. Throws if memory is short.
std::vector<HostProvider> join_providers(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core,
                                         Preference& preference);

bool is_our_libcrypto(const OSSL_DISPATCH* core);

// One libcrypto's keys mean nothing to another's functions. So if a process has two, Convoy stands in for the default
// provider only of the first that asks. Returns whether this is that one.
bool serve(const OSSL_DISPATCH* core);

// What follows concerns the libcrypto that is served.

// Its function of this name, given ours. Null if it exports none, as in most programs that link it statically.
void* find_host_function(const char* name, void* ours);
#define CONVOY_HOST_FUNCTION(name) \
  reinterpret_cast<decltype(&(name))>(::convoy::provider::find_host_function(#name, reinterpret_cast<void*>(name)))

bool host_has_secure_heap();

// Takes off its queue whatever is raised during this object's life, which must not span a pause of the job.
struct HostErrorsDropped {
  HostErrorsDropped();
  ~HostErrorsDropped();
};

}  // namespace convoy::provider
