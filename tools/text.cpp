#include "tools/text.h"

#include <openssl/err.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <system_error>

namespace convoy::tools {

std::string formatted(const char* format, ...) {
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  std::string text(std::vsnprintf(nullptr, 0, format, arguments), '\0');
  std::vsnprintf(text.data(), text.size() + 1, format, again);
  va_end(again);
  va_end(arguments);
  return text;
}

std::string with_commas(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return with_commas(number / 1000) + formatted(",%03u", static_cast<unsigned>(number % 1000));
}

std::string with_prefix(double value, std::string_view unit) {
  constexpr const char* kPrefixes[] = {"n", "u", "m", "", "k", "M", "G"};
  constexpr double kRoundsUp = 1.0005;  // 999.6 prints as 1.00 k.
  const int step = value > 0 ? std::clamp(static_cast<int>(std::floor(std::log10(value * kRoundsUp) / 3)), -3, 3) : 0;
  const double scaled = value / std::pow(1000, step);
  const std::string suffix = kPrefixes[step + 3] + std::string(unit);
  return formatted("%.*f%s%s", (scaled < 9.995) + (scaled < 99.95), scaled, suffix.empty() ? "" : " ", suffix.c_str());
}

std::string columns(const std::vector<Cells>& rows, std::string_view alignment, std::string_view indent) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    text += indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += formatted(alignment[i] == 'l' ? "%-*s  " : "%*s  ", static_cast<int>(widths[i]), row[i].c_str());
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

std::string openssl_errors() {
  std::string text;
  const char* detail = nullptr;
  while (const unsigned long code = ERR_get_error_all(nullptr, nullptr, nullptr, &detail, nullptr)) {
    const char* reason = ERR_reason_error_string(code);
    if (!text.empty()) text += "; ";
    text += formatted("%s%s%s", reason ? reason : "", reason && *detail ? ": " : "", detail);
  }
  return text;
}

void require(bool condition, const char* failure) {
  if (!condition) throw std::runtime_error(std::string(failure) + ": " + openssl_errors());
}

}  // namespace convoy::tools
