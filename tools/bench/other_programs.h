// Measures how much of the machine other programs take while a benchmark runs.
#pragma once

#include <cstddef>
#include <optional>

#include "core/engine/system.h"

namespace convoy::tools::bench {

class OtherPrograms {
 public:
  // The mean number of the benchmark's `cores` that were not free for it since the last answer. None until the kernel's
  // coarse clock has run for long enough to tell.
  std::optional<double> cores_taken(std::size_t cores);

 private:
  // Totals over the processors that this process may run on.
  struct Reading {
    std::size_t processors = 0;
    engine::Seconds all = 0;
    engine::Seconds available = 0;  // Idle, or spent on this process.
  };

  static Reading read();

  Reading last_ = read();
};

}  // namespace convoy::tools::bench
