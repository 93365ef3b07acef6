// Signed messages as a roadside unit hears them, after IEEE 1609.2. All of them are genuine.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace roadside {

using Data = std::vector<std::uint8_t>;
using Digest = std::array<std::uint8_t, 32>;
using Signature = std::array<std::uint8_t, 64>;  // r and then s.

struct Signer {
  Digest certificate_hash;
  Data public_key;  // A SEC 1 point.
};

struct Message {
  std::size_t signer;
  std::size_t number;  // Among the signer's, from 0.
  Data to_be_signed;
  Signature signature;
};

struct Traffic {
  std::vector<Signer> signers;
  std::vector<Message> messages;  // Never empty.
};

Digest sha256(std::span<const std::uint8_t> data);

// What is signed: SHA-256(SHA-256(data) || SHA-256(certificate)).
Digest digest_of(const Message& message, const Signer& signer);

// A second of beacons, ten from each vehicle, under compressed keys.
Traffic simulate(std::size_t vehicles);

// Reads a recording of up to 64 MiB; README.md has its form. Throws an error that says what is wrong, and where.
Traffic read_recording(const std::string& path);

}  // namespace roadside
