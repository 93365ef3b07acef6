#include "bindings/python/native/key_text.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace convoy::python {
namespace {

constexpr std::string_view kDashes = "-----", kBegin = "-----BEGIN ", kEnd = "-----END ";
constexpr std::string_view kSpaces = " \t\r\n\f\v";
constexpr std::string_view kLettersOfLabels = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 ";

// Takes the text before `mark` off `text`, and leaves the mark.
std::string_view take_until(std::string_view& text, std::string_view mark) {
  const std::string_view taken = text.substr(0, text.find(mark));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view start) {
  const bool is_there = text.starts_with(start);
  if (is_there) text.remove_prefix(start.size());
  return is_there;
}

struct Frame {
  std::string label;
  std::string_view body;
  bool has_end;
};

std::vector<Frame> frames_in(std::string_view text) {
  constexpr std::size_t kLongestLabel = 40;
  std::vector<Frame> frames;
  for (take_until(text, kBegin); take(text, kBegin); take_until(text, kBegin)) {
    const std::string_view label = take_until(text, kDashes);
    if (label.size() > kLongestLabel || label.find_first_not_of(kLettersOfLabels) != std::string_view::npos) continue;
    take(text, kDashes);
    const std::string_view body = take_until(text, kDashes);
    frames.push_back({std::string(label), body, take(text, kEnd) && take(text, label) && take(text, kDashes)});
  }
  return frames;
}

const Frame& choose(const std::vector<Frame>& frames) {
  const Frame* chosen = nullptr;
  for (const Frame& frame : frames) {
    if (!frame.label.ends_with(" KEY")) continue;
    if (chosen) throw std::invalid_argument("the PEM text holds more than one key");
    chosen = &frame;
  }
  if (chosen) return *chosen;
  for (const Frame& frame : frames) {
    if (frame.label.ends_with("CERTIFICATE")) return frame;
  }
  throw std::invalid_argument("the PEM text holds '" + frames[0].label + "', and no key or certificate");
}

// Takes any headers off a block's body, and gives the value of the last one, DEK-Info.
std::string_view take_cipher(std::string_view& body) {
  constexpr std::string_view kHeader = "DEK-Info: ";
  if (body.find(kHeader) == std::string_view::npos) return {};
  body.remove_prefix(body.find(kHeader) + kHeader.size());
  const std::string_view cipher = body.substr(0, body.find_first_of(" \r\n\\"));
  body.remove_prefix(cipher.size());
  return cipher;
}

}  // namespace

std::optional<SecretBytes> from_base64(std::string_view text) {
  SecretBytes letters;
  letters.reserve(text.size() + 3);
  while (!text.empty()) {
    if (take(text, "\\n") || take(text, "\\r")) continue;
    const char letter = text.front();
    text.remove_prefix(1);
    if (kSpaces.find(letter) != std::string_view::npos) continue;
    letters.push_back(letter == '-' ? '+' : letter == '_' ? '/' : letter);
  }
  while (!letters.empty() && letters.back() == '=') letters.pop_back();
  const std::size_t size = letters.size() * 3 / 4;
  if (letters.size() % 4 == 1 || std::ranges::count(letters, '=') > 0) return std::nullopt;

  // EVP_DecodeBlock wants whole groups, and counts their padding as output.
  while (letters.size() % 4 != 0) letters.push_back('A');
  SecretBytes decoded(letters.size() / 4 * 3);
  if (size == 0 || EVP_DecodeBlock(decoded.data(), letters.data(), static_cast<int>(letters.size())) !=
                       static_cast<int>(decoded.size())) {
    return std::nullopt;
  }
  decoded.resize(size);
  return decoded;
}

std::optional<PemBlock> find_pem_block(std::string_view text) {
  const std::vector<Frame> frames = frames_in(text);
  if (frames.empty()) return std::nullopt;
  const Frame& frame = choose(frames);
  const std::string name = "the PEM block '" + frame.label + "'";
  if (!frame.has_end) throw std::invalid_argument(name + " is cut short: it has no END line");
  if (frame.label.starts_with("OPENSSH ")) {
    throw std::invalid_argument("the key is in OpenSSH's format. Convert a copy with `ssh-keygen -p -m PKCS8`");
  }
  std::string_view body = frame.body;
  const std::string_view cipher = take_cipher(body);
  std::optional<SecretBytes> der = from_base64(body);
  if (!der) throw std::invalid_argument(name + " is damaged: it is not base64");
  return PemBlock{std::move(*der), cipher};
}

}  // namespace convoy::python
