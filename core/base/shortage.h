// Tells OpenSSL's refusal of an input from its running short of memory, which it reports in the same way.
#pragma once

#include <openssl/types.h>

#include <cerrno>
#include <new>

namespace convoy {

// Whether the application has given OpenSSL an allocator of its own, which need not set errno.
bool has_custom_allocator();

// Whether OpenSSL can now have more memory at once than any RSA operation asks for.
bool has_memory_to_spare();

// Returns what `attempt` returns, where false is OpenSSL's verdict on the input. Throws std::bad_alloc if a shortage of
// memory may be the reason instead. The error queue cannot tell, since OpenSSL 3.0 does not record every failure to
// allocate. The attempt may be made twice, so its outcome must not depend on a plaintext's padding.
template <class Attempt>
auto unless_short_of_memory(const Attempt& attempt) {
  errno = 0;
  auto result = attempt();
  if (!result && errno != ENOMEM && has_custom_allocator()) {
    result = attempt();
    if (!result && !has_memory_to_spare()) throw std::bad_alloc();
  }
  if (!result && errno == ENOMEM) throw std::bad_alloc();
  return result;
}

// For making something that is kept, where OpenSSL may pass over a failed allocation and leave a part out. Throws
// std::bad_alloc if there was one. glibc may also set errno when its heap moves to new pages, so there are two tries.
template <class Make>
auto with_all_its_memory(const Make& make) {
  for (int tries = 0; tries < 2; ++tries) {
    errno = 0;
    auto made = make();
    if (errno != ENOMEM) return made;
  }
  throw std::bad_alloc();
}

// A shortage during a library context's first fetches leaves algorithms missing from it for good. Given that `library`
// lacks something which rsa_library() has, this throws unless its configuration explains that.
void require_reason_to_lack(OSSL_LIB_CTX* library);

}  // namespace convoy
