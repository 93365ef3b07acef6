// The operations and routes that settings and counters are named after.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace convoy {

enum Operation : std::size_t { kEcdsaVerify, kRsaPublic, kRsaPrivate, kEstate, kEcdsaSign, kOperationCount };
inline constexpr auto kOperationNames =
    std::to_array<std::string_view>({"ecdsa_verify", "rsa_public", "rsa_private", "estate", "ecdsa_sign"});
static_assert(kOperationNames.size() == kOperationCount);

// Each family numbers its workloads from here, and all stay below 512. A released id never changes.
enum FirstWorkloadId : std::uint16_t { kFirstP256Id = 0, kFirstRsaId = 64, kFirstEstateId = 192 };

// The back ends, in the order of their counters. provider/runtime/backends.cpp says what each offers.
// The last is another process, and the `backend` setting chooses among those before it.
enum Route : std::size_t { kCuda, kOpenCl, kVector, kService };
inline constexpr auto kRouteNames = std::to_array<std::string_view>({"cuda", "opencl", "vector", "service"});
inline constexpr std::span kBackendNames = std::span(kRouteNames).first<kService>();

}  // namespace convoy
