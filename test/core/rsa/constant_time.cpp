// The product's encryption paddings, for Valgrind, which reports each branch or address that depends on memory marked
// undefined. The argument `leak` acts on a verdict too early, to show that the check can fail.
#include <openssl/rsa.h>
#include <valgrind/memcheck.h>

#include <cstdio>
#include <string_view>

#include "core/rsa/padding.h"
#include "test/core/rsa/oaep_blocks.h"

namespace convoy::test {
namespace {

constexpr std::size_t kBlockSize = 256;

// Nothing for an invalid block. Sets `was_secret` to false if the verdict did not come out marked.
std::optional<Data> unpad(const rsa::EncryptionPadding& padding, Data block, bool leak, bool& was_secret) {
  Data message(block.size());
  VALGRIND_MAKE_MEM_UNDEFINED(block.data(), block.size());
  auto verdict = padding.unpad(message, block);
  if (leak && verdict.is_valid) std::puts("valid");
  std::uint8_t undefined_bits = 0;
  was_secret &= VALGRIND_GET_VBITS(&verdict.is_valid, &undefined_bits, 1) == 1 && undefined_bits != 0;
  VALGRIND_MAKE_MEM_DEFINED(&verdict, sizeof verdict);
  VALGRIND_MAKE_MEM_DEFINED(message.data(), message.size());
  if (!verdict.is_valid) return message == Data(block.size()) ? std::nullopt : std::optional(message);
  message.resize(verdict.size);
  return message;
}

bool is_right_in_constant_time(bool leak) {
  const auto oaep = rsa::encryption_padding({RSA_PKCS1_OAEP_PADDING, "SHA256"}, nullptr);
  const auto pkcs1 = rsa::encryption_padding({RSA_PKCS1_PADDING}, nullptr);
  bool is_right = true;
  bool was_secret = true;
  for (const std::size_t size : {0, 33, 190}) {
    const Data message(size, 0xA5);
    is_right &= unpad(*oaep, good_oaep_block(kBlockSize, message), leak, was_secret) == message;

    Data secret = message;
    Data block(kBlockSize);
    VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), secret.size());
    is_right &= pkcs1->pad(block, secret) && oaep->pad(block, secret);
    is_right &= unpad(*oaep, block, leak, was_secret) == message;
  }
  for (const Data& block : bad_oaep_blocks(kBlockSize, Data(33))) is_right &= !unpad(*oaep, block, leak, was_secret);
  return is_right && was_secret;
}

}  // namespace
}  // namespace convoy::test

int main(int argc, char** argv) {
  return convoy::test::is_right_in_constant_time(argc > 1 && std::string_view(argv[1]) == "leak") ? 0 : 1;
}
