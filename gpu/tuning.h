// Launch shapes, window sizes and thresholds that a sweep can set without a rebuild.
#pragma once

#include <cstddef>
#include <string>

namespace convoy::gpu {

// The number in the environment variable CONVOY_TUNE_<name>, or `fallback` if it is not set. Throws, naming the
// variable and the range, unless that is a number from `least` to `most`.
std::size_t tuning(const std::string& name, std::size_t fallback, std::size_t least, std::size_t most);

}  // namespace convoy::gpu
