// Parses faults and counts down to them.
#include "test/gpu/emulator/driver/faults.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>

namespace convoy::emulator {
namespace {

// In the order of Fault::Kind.
constexpr std::string_view kKindNames[] = {"fail_call",     "fatal_call",    "hang_call",   "hang_synchronize",
                                           "skip_upload",   "skip_download", "skip_launch", "flip_upload",
                                           "flip_download", "flip_register", "drop_carry"};

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

std::uint64_t& field_named(Fault& fault, std::string_view name) {
  if (name == "nth") return fault.nth;
  if (name == "times") return fault.times;
  if (name == "bit") return fault.bit;
  if (name == "thread") return fault.thread;
  if (name == "after") return fault.after;
  if (name == "carry") return fault.carry;
  abort_with("a fault has no field named", name);
}

}  // namespace

void abort_with(std::string_view problem, std::string_view subject) {
  std::fprintf(stderr, "CUDA emulator: %s %s\n", std::string(problem).c_str(), std::string(subject).c_str());
  std::abort();
}

std::uint64_t parse_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) abort_with("expected a number, not", text);
  return value;
}

void Faults::arm(const Fault& fault) {
  if (fault.nth == 0 || fault.times == 0) abort_with("a fault's nth and times start at 1");
  armed_.push_back({fault, fault.kernel != nullptr ? fault.kernel : ""});
}

void Faults::arm(std::string_view text) {
  while (!text.empty()) {
    std::string_view fields = take_until(text, ';');
    const std::string_view name = take_until(fields, ',');
    const auto* kind = std::find(std::begin(kKindNames), std::end(kKindNames), name);
    if (kind == std::end(kKindNames)) abort_with("there is no fault named", name);
    Fault fault{.kind = static_cast<Fault::Kind>(kind - kKindNames)};
    std::string kernel;
    while (!fields.empty()) {
      std::string_view value = take_until(fields, ',');
      const std::string_view key = take_until(value, '=');
      if (key == "kernel") {
        kernel = value;
      } else if (key == "error") {
        fault.error = static_cast<int>(parse_number(value));
      } else {
        field_named(fault, key) = value == "always" ? kAlways : parse_number(value);
      }
    }
    fault.kernel = kernel.c_str();
    arm(fault);
  }
}

std::optional<Fault> Faults::occasion(Fault::Kind kind, std::string_view kernel) {
  std::optional<Fault> due;
  for (auto& [fault, prefix] : armed_) {
    if (fault.kind != kind || !kernel.starts_with(prefix)) continue;
    if (fault.nth > 1) {
      --fault.nth;
    } else {
      --fault.times;
      due = fault;
    }
  }
  std::erase_if(armed_, [](const Armed& armed) { return armed.fault.times == 0; });
  fired_ += due.has_value();
  return due;
}

}  // namespace convoy::emulator
