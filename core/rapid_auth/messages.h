// The C API's messages, as the signer and the verifier both read them.
#pragma once

#include <algorithm>
#include <span>

#include "convoy/rapid_auth.h"
#include "core/base/bytes.h"
#include "core/base/refusal.h"

namespace convoy::rapid_auth {

inline Bytes bytes_in(const convoy_ra_value& value) { return {value.data, value.size}; }

inline bool are_readable(const convoy_ra_value* values, std::size_t count) {
  const auto is_readable = [](const convoy_ra_value& value) {
    return is_span(value.data, value.size) && value.size <= CONVOY_RA_MAX_VALUE_SIZE;
  };
  return is_span(values, count) && std::ranges::all_of(std::span(values, count), is_readable);
}

// One message may pause an ASYNC job, like any EVP call. Several are an array.
enum class Shape { kSingle, kArray };

}  // namespace convoy::rapid_auth
