// What EVP does not show: the blinding values in requests.
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <set>

#include "api/rsa/requests.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using workloads::RsaKind;

constexpr std::size_t kBytes = 128;

// The blinding value of a request to sign the same input as every other.
Data next_blinding(const api::LazyRsaKey& key) {
  batch::RequestBuffer requests;
  if (!api::add_raw(requests, key, RsaKind::kPrivate, Data(kBytes, 1), reference_library())) return {};
  const Bytes blinding = requests[0].request.last(kBytes);
  return {blinding.begin(), blinding.end()};
}

Data next_blinding_in_child(const api::LazyRsaKey& key) {
  int ends[2];
  if (pipe(ends) != 0) return {};
  const pid_t child = fork();
  if (child == 0) {
    const Data blinding = next_blinding(key);
    _exit(write(ends[1], blinding.data(), blinding.size()) < 0);
  }
  close(ends[1]);
  Data blinding(kBytes);
  blinding.resize(std::max<ssize_t>(read(ends[0], blinding.data(), blinding.size()), 0));
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return blinding;
}

TEST(RsaBlinding, NoTwoRequestsShareAValueAcrossJobsThreadsOrForks) {
  const auto evp_key = rsa_pkey(rsa_key(1024), reference_library());
  const api::LazyEvpKey key(evp_key.get());
  std::vector<Data> values(200);
  in_jobs(100, [&](std::size_t i) { values[i] = next_blinding(key); });
  in_threads(100, [&](std::size_t i) { values[100 + i] = next_blinding(key); });
  values.insert(values.end(), {next_blinding_in_child(key), next_blinding_in_child(key), next_blinding(key)});

  std::set<Data> pieces;
  for (const Data& value : values) {
    ASSERT_EQ(value.size(), kBytes);
    for (auto piece = value.begin(); piece != value.end(); piece += 16) pieces.emplace(piece, piece + 16);
  }
  EXPECT_EQ(pieces.size(), values.size() * kBytes / 16);
}

}  // namespace
}  // namespace convoy::test
