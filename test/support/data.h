// Test data: hex, seeded random bytes, and the outside vectors.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bytes.h"

namespace convoy::test {

using Data = std::vector<std::uint8_t>;
using Random = std::mt19937_64;

Data from_hex(std::string_view hex);
std::string to_hex(Bytes bytes);
Data random_data(Random& random, std::size_t size);

// The path of a file in the folder that CONVOY_VECTORS names, or else in ../shared/vectors. Nothing if there is no such
// folder, and the test should then skip.
std::optional<std::string> vector_file(const std::string& name);

// The path of a file in the build folder.
std::string build_file(const std::string& name);

}  // namespace convoy::test
