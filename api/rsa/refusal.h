// Tells OpenSSL's refusal of an input from its running short of memory, which it reports in the same way.
#pragma once

#include <cerrno>
#include <new>

namespace convoy::api {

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

}  // namespace convoy::api
