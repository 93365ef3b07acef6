// Reads recorded traffic from JSON.
#include <openssl/crypto.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "examples/roadside/traffic.h"

namespace roadside {
namespace {

using nlohmann::json;

constexpr std::size_t kMostBytes = 64 << 20;
constexpr int kMostDepth = 16;

json parse(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), file.gcount());
    if (text.size() > kMostBytes) throw std::runtime_error("it is larger than 64 MiB");
  }
  if (!file.eof()) throw std::runtime_error(std::strerror(errno));
  return json::parse(text, [](int depth, json::parse_event_t, const json&) {
    if (depth > kMostDepth) throw std::runtime_error("it is nested too deeply");
    return true;
  });
}

// A value in the file, with words that lead a person to it.
struct Place {
  const json& value;
  std::string name;

  Place operator[](const char* key) const {
    if (!value.contains(key)) throw std::runtime_error(name + " has no \"" + key + '"');
    return {value[key], '"' + std::string(key) + "\" of " + name};
  }

  const json& list() const {
    if (!value.is_array()) throw std::runtime_error(name + " must be a list");
    return value;
  }

  Data bytes() const {
    const std::string hex = value.is_string() ? value.get<std::string>() : "";
    Data data(hex.size() / 2);
    std::size_t size = 0;
    if (data.empty() || !OPENSSL_hexstr2buf_ex(data.data(), data.size(), &size, hex.c_str(), '\0') ||
        2 * size != hex.size()) {
      throw std::runtime_error(name + " must be a string of hex digits, two for each byte");
    }
    return data;
  }

  Data bytes(std::size_t size) const {
    Data data = bytes();
    if (data.size() == size) return data;
    throw std::runtime_error(name + " must be " + std::to_string(size) + " bytes, not " + std::to_string(data.size()));
  }
};

Traffic traffic_in(const json& file) {
  Traffic traffic;
  for (const json& listed : Place{file, "the top level"}.list()) {
    const std::size_t index = traffic.signers.size();
    const Place signer{listed, "signer " + std::to_string(index + 1)};
    const Place key = signer["publicKey"];
    traffic.signers.push_back({sha256(signer["certificate"].bytes()), key.bytes(key.bytes()[0] == 4 ? 65 : 33)});
    const Place messages = signer["messages"];
    for (std::size_t number = 0; number < messages.list().size(); ++number) {
      const Place entry{messages.value[number], "message " + std::to_string(number + 1) + " of " + signer.name};
      Message message{index, number, entry["tbsData"].bytes()};
      std::ranges::copy(entry["r"].bytes(32), message.signature.begin());
      std::ranges::copy(entry["s"].bytes(32), message.signature.begin() + 32);
      traffic.messages.push_back(std::move(message));
    }
  }
  if (traffic.messages.empty()) throw std::runtime_error("it has no messages");
  return traffic;
}

}  // namespace

Traffic read_recording(const std::string& path) {
  try {
    return traffic_in(parse(path));
  } catch (const std::exception& error) {
    throw std::runtime_error("cannot replay " + path + ": " + error.what());
  }
}

}  // namespace roadside
