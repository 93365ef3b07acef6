// What a signer leaves in the memory that it gives back, seen by standing in front of `free` and `munmap`.
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "test/core/rapid_auth/signer.h"

namespace convoy::test {
namespace {

struct Watch {
  std::vector<Data> secrets;
  std::size_t secrets_freed = 0;
  std::size_t bytes_unmapped = 0;
  std::size_t zeros_unmapped = 0;
};

thread_local Watch* watch = nullptr;

// h(0, "")^d, as the table and as a request hold it.
std::vector<Data> table_entry(const RsaTestKey& key, const convoy_ra_public_key* public_key) {
  Data named(306);
  std::size_t size = named.size();
  EXPECT_EQ(convoy_ra_public_key_export(public_key, named.data(), &size), CONVOY_OK);
  std::ranges::copy(std::string_view("RA-v1"), &named[5]);
  Data input(32 + 7);
  input[32] = 1;
  EVP_Digest(&named[5], named.size() - 5, input.data(), nullptr, EVP_sha256(), nullptr);
  Data hash(256 + 16);
  const Owned<EVP_MD_CTX> shake(EVP_MD_CTX_new());
  EVP_DigestInit(shake.get(), EVP_shake256());
  EVP_DigestUpdate(shake.get(), input.data(), input.size());
  EVP_DigestFinalXOF(shake.get(), hash.data(), hash.size());

  const Owned<BN_CTX> context(BN_CTX_new());
  const Owned<BIGNUM> entry(BN_bin2bn(hash.data(), static_cast<int>(hash.size()), nullptr));
  std::vector<Data> forms(2, Data(256));
  BN_mod_exp(entry.get(), entry.get(), key.d.get(), key.n.get(), context.get());
  BN_bn2binpad(entry.get(), forms[0].data(), 256);
  BN_bn2lebinpad(entry.get(), forms[1].data(), 256);
  return forms;
}

TEST(Signer, WipesItsTableAndTokensWhenFreed) {
  constexpr std::size_t kPool = 8;
  const RsaTestKey key = rsa_key(2048);
  auto signer = std::make_unique<TestSigner>(kPool);
  Watch seen{table_entry(key, signer->public_key())};
  watch = &seen;
  EXPECT_EQ(signer->verify(signer->sign({"", "go", "go"})), CONVOY_OK);
  signer.reset();
  watch = nullptr;
  EXPECT_EQ(seen.secrets_freed, 0U);
  EXPECT_GE(seen.bytes_unmapped, kPool * 288);
  EXPECT_EQ(seen.zeros_unmapped, seen.bytes_unmapped);

  // The watch does see a copy that nobody wipes.
  watch = &seen;
  for (const Data& secret : seen.secrets) OPENSSL_free(OPENSSL_memdup(secret.data(), secret.size()));
  watch = nullptr;
  EXPECT_EQ(seen.secrets_freed, 2U);
}

}  // namespace
}  // namespace convoy::test

using convoy::test::watch;

#pragma GCC visibility push(default)
extern "C" {

void __libc_free(void* block);  // NOLINT(bugprone-reserved-identifier)

void free(void* block) noexcept {
  for (std::size_t i = 0; watch && block && i < watch->secrets.size(); ++i) {
    const convoy::test::Data& secret = watch->secrets[i];
    watch->secrets_freed += memmem(block, malloc_usable_size(block), secret.data(), secret.size()) ? 1 : 0;
  }
  __libc_free(block);
}

int munmap(void* pages, std::size_t size) noexcept {
  if (watch) {
    watch->bytes_unmapped += size;
    watch->zeros_unmapped += std::ranges::count(std::span(static_cast<const char*>(pages), size), 0);
  }
  return static_cast<int>(syscall(SYS_munmap, pages, size));
}
}
#pragma GCC visibility pop
