// Working memory for rows and words, which would not fit a job's stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/number.h"
#include "core/rsa/cpu/layout.h"

namespace convoy::rsa {

// One allocation, which starts as zeros, is handed out in parts, and is wiped when it is freed.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::size_t words) : storage_(words + kMostLanes - 1) {
    const std::size_t first = reinterpret_cast<std::uintptr_t>(storage_.data()) / sizeof(Word);
    rest_ = std::span(storage_).subspan((0 - first) % kMostLanes, words);
  }

  // Parts are aligned to rows for as long as they are whole rows.
  number::MutableWords take(std::size_t words) { return std::exchange(rest_, rest_.subspan(words)).first(words); }

 private:
  SecretVector<Word> storage_;
  number::MutableWords rest_;
};

}  // namespace convoy::rsa
