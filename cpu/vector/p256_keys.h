// Turns the keys of P-256 requests into points that are certainly on the curve.
#pragma once

#include <optional>
#include <vector>

#include "cpu/vector/lanes.h"
#include "workloads/p256/workload.h"

namespace convoy::vector {

Number<4> number_of(const workloads::P256Number& big_endian);

class P256Keys {
 public:
  // Nothing if the key is invalid.
  std::optional<Point> point_of(const workloads::P256Request& request);

 private:
  std::optional<Point> decompress(const Number<4>& x, bool is_odd);

  // A square root costs a quarter as much as a verification on the lanes, so the latest are kept, in the slot that
  // their x picks. An empty slot has y = 0, which no point has.
  std::vector<Point> decompressed_;
};

}  // namespace convoy::vector
