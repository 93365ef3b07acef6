// How the code behind the C API refuses its arguments.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

#include "convoy/status.h"

namespace convoy {

// Refuses a whole call. Its text goes on OpenSSL's error queue.
struct Refusal : std::runtime_error {
  Refusal(convoy_status returned, const std::string& why) : std::runtime_error(why), status(returned) {}
  convoy_status status;
};

// Whether a pointer and a size describe memory.
inline bool is_span(const void* data, std::size_t size) { return data || size == 0; }

}  // namespace convoy
