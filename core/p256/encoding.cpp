#include "core/p256/encoding.h"

#include <algorithm>
#include <cstring>

namespace convoy::p256 {
namespace {

constexpr std::size_t kSize = sizeof(P256Number);
constexpr std::uint8_t kSequenceTag = 0x30;
constexpr std::uint8_t kIntegerTag = 0x02;

// Takes at most 32 bytes. Inlined, since most callers know the size.
[[gnu::always_inline]] inline void read_number(P256Number& number, Bytes bytes) {
  if (bytes.size() == kSize) {
    std::memcpy(number.data(), bytes.data(), kSize);
  } else {
    number = {};
    std::ranges::copy(bytes, number.end() - bytes.size());
  }
}

// Removes one INTEGER from the front of `rest` (X.690, sections 8.3 and 10.1).
bool take_integer(P256Number& number, Bytes& rest) {
  if (rest.size() < 3 || rest[0] != kIntegerTag || rest[1] == 0 || rest[1] > rest.size() - 2) return false;
  Bytes value = rest.subspan(2, rest[1]);
  rest = rest.subspan(2 + value.size());
  if (value[0] >= 0x80) return false;  // Negative.
  if (value[0] == 0 && value.size() > 1) {
    if (value[1] < 0x80) return false;  // A leading zero that is not needed.
    value = value.subspan(1);
  }
  if (value.size() > kSize) return false;
  read_number(number, value);
  return true;
}

// Returns the end of what it has written.
std::uint8_t* put_integer(std::uint8_t* out, const P256Number& number) {
  std::size_t zeros = 0;
  while (zeros + 1 < kSize && number[zeros] == 0) ++zeros;
  const std::size_t sign_bytes = number[zeros] >> 7, size = sign_bytes + kSize - zeros;
  out[0] = kIntegerTag;
  out[1] = static_cast<std::uint8_t>(size);
  out[2] = 0;
  std::memcpy(out + 2 + sign_bytes, &number[zeros], kSize - zeros);
  return out + 2 + size;
}

}  // namespace

void read_digest(P256Number& number, Bytes digest) {
  read_number(number, digest.first(std::min(digest.size(), kSize)));
}

bool read_public_key(P256Request& request, Bytes point) {
  if (point.empty()) return false;
  request.key_form = static_cast<P256KeyForm>(point[0]);
  const bool is_compressed =
      request.key_form == P256KeyForm::kCompressedEven || request.key_form == P256KeyForm::kCompressedOdd;
  if (!is_compressed && request.key_form != P256KeyForm::kUncompressed) return false;
  if (point.size() != (is_compressed ? 1 + kSize : 1 + 2 * kSize)) return false;
  read_number(request.key_x, point.subspan(1, kSize));
  read_number(request.key_y, point.subspan(1 + kSize));
  return true;
}

bool read_raw_signature(P256Request& request, Bytes signature) {
  if (signature.size() != kRawSignatureBytes) return false;
  read_number(request.r, signature.first(kSize));
  read_number(request.s, signature.last(kSize));
  return true;
}

// Two such integers take at most 70 bytes, so every length is in DER's short form.
bool read_der_signature(P256Request& request, Bytes signature) {
  if (signature.size() < 2 || signature[0] != kSequenceTag || signature[1] != signature.size() - 2) return false;
  Bytes rest = signature.subspan(2);
  return take_integer(request.r, rest) && take_integer(request.s, rest) && rest.empty();
}

std::size_t write_raw_signature(std::uint8_t* out, const P256Number& r, const P256Number& s) {
  std::ranges::copy(s, std::ranges::copy(r, out).out);
  return kRawSignatureBytes;
}

std::size_t write_der_signature(std::uint8_t* out, const P256Number& r, const P256Number& s) {
  const std::size_t size = put_integer(put_integer(out + 2, r), s) - out;
  out[0] = kSequenceTag;
  out[1] = static_cast<std::uint8_t>(size - 2);
  return size;
}

bool is_scalar(std::span<const std::uint8_t, 32> bytes) {
  number::Number<4> value;
  number::from_big_endian(value, bytes);
  return (number::Word{!number::is_zero(value)} & number::Word{number::is_below(value, kP256Order)}) != 0;
}

bool is_signature_in_range(const P256Request& request) { return is_scalar(request.r) && is_scalar(request.s); }

}  // namespace convoy::p256
