// Proof of which route did the work. A fallback would hide a broken device, so every offload test asks for it.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <string>

namespace convoy::test {

// The route that CONVOY_BACKEND or CONVOY_SERVICE forces this run onto, or "cpu".
std::string route();

// The same for one operation. ECDSA signing has no route but the vector code, which needs AVX2.
std::string route(const std::string& operation);

// How much the counters have grown since this was made.
class Counted {
 public:
  Counted();

  // Throws if there is no such counter.
  std::uint64_t operator[](const std::string& name) const;

  // Whether exactly `calls` of the operation were answered by this run's route, and none by the CPU or after a fault.
  testing::AssertionResult offloaded(const std::string& operation, std::uint64_t calls) const;

  // Whether exactly `calls` of the operation were answered by the CPU for this reason, and none by this run's route.
  testing::AssertionResult on_cpu(const std::string& operation, std::uint64_t calls, const std::string& reason) const;

  // Those that have grown.
  std::string describe() const;

 private:
  std::map<std::string, std::uint64_t> start_;
};

}  // namespace convoy::test
