// Reads OpenSSL's error queue, which the `ssl` module shares and expects to find empty.
#pragma once

#include <openssl/err.h>

#include <string>

namespace convoy::python {

// Empties the queue, and gives its last error as ": text", or nothing.
inline std::string take_openssl_error() {
  const char* detail = nullptr;
  const unsigned long code = ERR_peek_last_error_data(&detail, nullptr);
  if (code == 0) return {};
  const char* text = detail && *detail ? detail : ERR_reason_error_string(code);
  std::string error = text ? std::string(": ") + text : std::string();
  ERR_clear_error();
  return error;
}

}  // namespace convoy::python
