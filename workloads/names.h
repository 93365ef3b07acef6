// The operations and routes that settings and counters are named after.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace convoy::workloads {

enum Operation : std::size_t { kEcdsaVerify, kRsaPublic, kRsaPrivate, kEstate };
inline constexpr std::array<std::string_view, 4> kOperationNames = {"ecdsa_verify", "rsa_public", "rsa_private",
                                                                    "estate"};

enum Route : std::size_t { kCuda, kOpenCl, kVector };
inline constexpr std::array<std::string_view, 3> kRouteNames = {"cuda", "opencl", "vector"};

}  // namespace convoy::workloads
