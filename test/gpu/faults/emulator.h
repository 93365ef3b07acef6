// The emulator as these tests use it.
#pragma once

#include "test/gpu/emulator/control.h"
#include "test/provider/robustness/child.h"

namespace convoy::test {

using emulator::Fault;

inline emulator::Counts driver_counts() {
  emulator::Counts counts{};
  convoy_emulator_counts(counts);
  return counts;
}

// Adds what makes a device quick to start: small tables for P-256, and few slots for RSA's keys.
inline Variables quick_start(Variables variables = {}) {
  variables.insert({{"TUNE_P256_KEY_WINDOW", "2"}, {"TUNE_P256_KEY_SLOTS", "1"}, {"TUNE_RSA_KEY_SLOTS", "8"}});
  return variables;
}

}  // namespace convoy::test
