#include "provider/runtime/printable.h"

#include <openssl/asn1.h>

#include <algorithm>

namespace convoy::runtime {
namespace {

bool is_printable(unsigned long code) {
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return !is_control && !is_surrogate && code <= 0x10ffff;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    unsigned long code = 0;
    const int size = UTF8_getc(reinterpret_cast<const unsigned char*>(text.data()),
                               static_cast<int>(std::min<std::size_t>(text.size(), 4)), &code);
    safe += size > 0 && is_printable(code) ? text.substr(0, size) : "\uFFFD";
    text.remove_prefix(std::max(size, 1));
  }
  return safe;
}

std::string in_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace convoy::runtime
