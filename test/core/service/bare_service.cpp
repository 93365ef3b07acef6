// `convoy serve --socket ARGUMENT` without the rest of the command, which a sanitized build would take long over.
#include <openssl/crypto.h>

#include <exception>
#include <iostream>

#include "tools/serve.h"

int main(int count, char** words) try {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  convoy::tools::serve::run_service({.socket = count > 1 ? words[1] : ""});
} catch (const std::exception& problem) {
  std::cerr << problem.what() << "\n";
  return 1;
}
