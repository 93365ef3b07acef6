// Times each of the host's implementations, key schedule included. speed.mjs does the same for WebAssembly.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "core/estate/cpu/implementations.h"
#include "test/core/estate/cases.h"

namespace convoy::test {
namespace {

// The best of many short trials, so that other work on the machine matters little.
double nanoseconds(const estate::Implementation& implementation, estate::Job job, std::size_t size) {
  Data key(estate::kBlockSize), tag(estate::kBlockSize), texts(implementation.lanes * size);
  Data verdicts(implementation.lanes);
  std::vector<estate::Message> messages;
  for (std::size_t at = 0; at < texts.size(); at += size) {
    messages.push_back({key.data(), key.data(), nullptr, 0, &texts[at], &texts[at], size, tag.data()});
  }
  const std::size_t repeats = 1 + 30000 / texts.size();
  auto best = std::chrono::steady_clock::duration::max();
  for (int trial = 0; trial < 200; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < repeats; ++i) implementation.run(job, messages.data(), verdicts.data());
    best = std::min(best, std::chrono::steady_clock::now() - start);
  }
  return std::chrono::duration<double, std::nano>(best).count() / static_cast<double>(repeats * messages.size());
}

}  // namespace
}  // namespace convoy::test

int main() {
  using namespace convoy;
  std::printf("%-36s%11s%11s%11s%11s\n", "ns per message", "seal 80", "open 80", "seal 4096", "open 4096");
  for (const estate::Implementation* implementation : estate::kImplementations) {
    for (const test::EstateVariant& variant : test::kEstateVariants) {
      if (!implementation->supports(variant.id)) continue;
      std::printf("%-36s", (std::string(implementation->name) + " " + variant.cipher).c_str());
      for (const std::size_t size : {80, 4096}) {
        for (const bool opening : {false, true}) {
          std::printf("%11.0f", test::nanoseconds(*implementation, {variant.id, opening}, size));
        }
      }
      std::printf("\n");
    }
  }
}
