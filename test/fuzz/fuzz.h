// What the fuzz targets share. Each defines `fuzz`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "core/base/bytes.h"

namespace convoy::test {

inline void check(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}

// The fuzzer's bytes, which read as zeros after their end.
class Input {
 public:
  explicit Input(Bytes bytes) : rest_(bytes) {}

  Bytes rest() const { return rest_; }

  std::uint8_t byte() {
    if (rest_.empty()) return 0;
    const std::uint8_t first = rest_.front();
    rest_ = rest_.subspan(1);
    return first;
  }

  template <class Choices>
  const auto& choice(const Choices& choices) {
    return choices[byte() % std::size(choices)];
  }

  // Changes up to three bytes. Starting from a valid encoding takes a short run past the first checks of a parser.
  void spoil(MutableBytes valid) {
    for (int edits = byte() % 4; edits > 0; --edits) {
      const std::size_t high = byte();
      const std::size_t place = (high << 8 | byte()) % valid.size();
      valid[place] ^= byte();
    }
  }

 private:
  Bytes rest_;
};

void fuzz(Input input);

}  // namespace convoy::test

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  convoy::test::fuzz(convoy::test::Input({data, size}));
  return 0;
}
