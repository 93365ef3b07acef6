// Verifies P-256 signatures on the lanes.
#pragma once

#include <span>
#include <vector>

#include "batch/request_buffer.h"
#include "cpu/vector/lanes.h"
#include "cpu/vector/p256_keys.h"

namespace convoy::vector {

class P256Verifier {
 public:
  // Declines every item that it does not find valid, because crypto_mb rejects some valid signatures.
  void run(std::span<batch::Item> items);

 private:
  P256Keys keys_;
  std::vector<Verification> verifications_;
  std::vector<batch::Item*> owners_;
};

}  // namespace convoy::vector
