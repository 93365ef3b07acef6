// Who answered a request: a route, or the CPU for a reason.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace convoy::engine {

enum class Reason : std::uint8_t {
  kBelowCrossover,
  kUnsupported,
  kDisabled,
  kNoDevice,
  kForked,
  kOverloaded,
  kFault,
  kStarting,
  kSharedLoad,
  kConfirmation,
  kNoResources,
};

inline constexpr std::array<std::string_view, 11> kReasonNames = {
    "below_crossover", "unsupported", "disabled",    "no_device",    "forked",      "overloaded",
    "fault",           "starting",    "shared_load", "confirmation", "no_resources"};

class Outcome {
 public:
  constexpr Outcome(Reason reason) : code_(static_cast<std::uint8_t>(reason)) {}
  static constexpr Outcome route(std::size_t route) { return static_cast<Reason>(kReasonNames.size() + route); }

  constexpr bool is_offloaded() const { return code_ >= kReasonNames.size(); }

  constexpr Reason reason() const { return static_cast<Reason>(code_); }  // Of one that is not offloaded.

  // Whether no route but the default provider is left to try.
  constexpr bool is_final() const {
    return is_offloaded() || *this == Reason::kUnsupported || *this == Reason::kConfirmation ||
           *this == Reason::kForked;
  }

  // Reasons come first, and then routes.
  constexpr std::size_t index() const { return code_; }

  constexpr bool operator==(const Outcome&) const = default;

 private:
  std::uint8_t code_;
};

}  // namespace convoy::engine
