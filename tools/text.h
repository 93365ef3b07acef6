// Text for people: numbers, tables, files and OpenSSL's errors.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace convoy::tools {

[[gnu::format(printf, 1, 2)]] std::string formatted(const char* format, ...);

// 1,234,567.
std::string with_commas(std::uint64_t number);

// Three significant digits and a prefix: "12.3 M", or "45.0 us" with the unit "s".
std::string with_prefix(double value, std::string_view unit = "");

// Pads cells into columns. `alignment` has an 'l' or an 'r' for each column.
using Cells = std::vector<std::string>;
std::string columns(const std::vector<Cells>& rows, std::string_view alignment, std::string_view indent = "  ");

// Throws, naming the path.
void write_file(const std::string& path, std::string_view text);

// Empties OpenSSL's error queue into one line.
std::string openssl_errors();

// Throws with OpenSSL's errors unless `condition` holds.
void require(bool condition, const char* failure);

}  // namespace convoy::tools
