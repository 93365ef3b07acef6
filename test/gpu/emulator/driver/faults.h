// The faults that are armed, and when each is due.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "test/gpu/emulator/control.h"

namespace convoy::emulator {

class Faults {
 public:
  void arm(const Fault& fault);
  // Arms a list such as "skip_upload,nth=3;flip_register,thread=5,after=1000". Aborts if it cannot be read.
  void arm(std::string_view text);
  void disarm() { armed_.clear(); }

  // Counts one occasion for this kind of fault, and returns a fault that is due.
  std::optional<Fault> occasion(Fault::Kind kind, std::string_view kernel = {});
  std::uint64_t fired() const { return fired_; }

 private:
  struct Armed {
    Fault fault;
    std::string kernel;
  };

  std::vector<Armed> armed_;
  std::uint64_t fired_ = 0;
};

// For a mistake in a test, which no error code should let pass.
[[noreturn]] void abort_with(std::string_view problem, std::string_view subject = {});

// The whole of the text as a decimal number. Aborts if it is not one.
std::uint64_t parse_number(std::string_view text);

}  // namespace convoy::emulator
