// A module's PTX, indexed by variable and function. Bodies are decoded later, and only if a kernel needs them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "test/gpu/emulator/ptx/reader.h"

namespace convoy::emulator {

using Extent = std::array<std::uint32_t, 3>;

inline std::uint64_t volume(const Extent& extent) { return std::uint64_t{extent[0]} * extent[1] * extent[2]; }

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  Extent max_block{1024, 1, 1};
  Extent required_block{};  // Zeros if any will do.
  Reader body{""};          // Just after the opening brace.
};

struct Source {
  // `image` is PTX text, or a fat binary that holds it uncompressed.
  explicit Source(const void* image);
  Source(const Source&) = delete;

  const std::string text;
  std::vector<Variable> variables;
  std::map<std::string_view, Function> functions;
};

}  // namespace convoy::emulator
