// The provider's side of the WebAssembly tests. Answers lines of `seal|open CIPHER =KEY =NONCE =AAD =INPUT`, in hex,
// with the output or with `refused`. A sealed message ends in its tag.
#include <algorithm>
#include <iostream>

#include "test/core/estate/evp.h"

int main() {
  using namespace convoy;
  const auto next_bytes = [] {
    std::string word;
    std::cin >> word;
    return test::from_hex(word.substr(1));
  };
  for (std::string operation, cipher; std::cin >> operation >> cipher;) {
    const auto* variant = std::ranges::find(test::kEstateVariants, cipher, &test::EstateVariant::cipher);
    if (variant == std::end(test::kEstateVariants)) return 1;
    const bool opening = operation == "open";
    test::Data key = next_bytes(), nonce = next_bytes(), aad = next_bytes(), text = next_bytes();
    if (!opening) text.resize(text.size() + estate::kBlockSize);
    const std::size_t size = text.size() - estate::kBlockSize;
    const bool is_genuine =
        test::EstateEvp({variant->id, opening})
            .crypt({key.data(), nonce.data(), aad.data(), aad.size(), text.data(), text.data(), size, &text.at(size)});
    if (opening) text.resize(size);
    std::cout << (is_genuine ? test::to_hex(text) : "refused") << '\n';
  }
}
