// The benchmarks. Each adds its rows to the session, and throws on a wrong answer.
#pragma once

#include <cstddef>

#include "convoy/estate.h"
#include "core/rsa/workload.h"
#include "tools/bench/session.h"

namespace convoy::tools::bench {

struct EcdsaWork {
  // What an EVP caller has in hand when its call is timed.
  enum class Caller { kPoint, kKey, kContext };

  Caller caller;
  std::size_t keys = 0;  // Used in turn. 0 is for ever new ones.
  std::size_t uses = 1;  // Of each new key, one after another.
  bool is_forged = false;
};

enum class RapidStage { kOffline, kOnline, kVerify };

void bench_ecdsa(Session& session, EcdsaWork work);
void bench_ecdsa_signing(Session& session, bool has_fresh_contexts);
void bench_rsa(Session& session, rsa::RsaKind kind, std::size_t bits);
void bench_estate(Session& session, convoy_estate_variant variant);
void bench_rapid_auth(Session& session, RapidStage stage);
void bench_handshake(Session& session, const char* key_type);

}  // namespace convoy::tools::bench
