#include "gpu/tuning.h"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

namespace convoy::gpu {

std::size_t tuning(const std::string& name, std::size_t fallback, std::size_t least, std::size_t most) {
  const std::string variable = "CONVOY_TUNE_" + name;
  const char* text = secure_getenv(variable.c_str());
  if (!text) return fallback;
  const char* end = text + std::strlen(text);
  std::size_t value = 0;
  const auto parsed = std::from_chars(text, end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || value < least || value > most) {
    throw std::invalid_argument(variable + " must be a number from " + std::to_string(least) + " to " +
                                std::to_string(most));
  }
  return value;
}

}  // namespace convoy::gpu
