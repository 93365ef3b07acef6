#include "test/support/data.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace convoy::test {

Data from_hex(std::string_view hex) {
  Data data(hex.size() / 2);
  if (!hex.empty() && !OPENSSL_hexstr2buf_ex(data.data(), data.size(), nullptr, std::string(hex).c_str(), '\0')) {
    throw std::invalid_argument("not hex: " + std::string(hex));
  }
  return data;
}

std::string to_hex(Bytes bytes) {
  std::string hex(2 * bytes.size(), '\0');
  OPENSSL_buf2hexstr_ex(hex.data(), hex.size() + 1, nullptr, bytes.data(), bytes.size(), '\0');
  return hex;
}

Data random_data(Random& random, std::size_t size) {
  Data data(size);
  for (std::uint8_t& byte : data) byte = static_cast<std::uint8_t>(random());
  return data;
}

std::optional<std::string> vector_file(const std::string& name) {
  if (const char* named = std::getenv("CONVOY_VECTORS")) return std::string(named) + "/" + name;
  const std::string beside = CONVOY_SOURCE_DIR "/../shared/vectors/";
  if (access(beside.c_str(), R_OK) != 0) return std::nullopt;
  return beside + name;
}

std::string build_file(const std::string& name) {
  const char* moved = std::getenv("CONVOY_BUILD_DIR");
  return std::string(moved ? moved : CONVOY_BUILD_DIR) + "/" + name;
}

}  // namespace convoy::test
