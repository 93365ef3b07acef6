// How every layer of the emulator refuses something: the driver's error code, and an explanation for stderr.
#pragma once

#include <cuda.h>

#include <string>

namespace convoy::emulator {

struct Failure {
  CUresult code;
  std::string reason;
};

inline void require(bool condition, CUresult code, const char* reason) {
  if (!condition) throw Failure{code, reason};
}

}  // namespace convoy::emulator
