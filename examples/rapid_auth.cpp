// A command centre signs a stream of commands and a vehicle verifies each, with Rapid Authentication and then with
// plain RSA-2048 and ECDSA. Every tenth command is also sent altered, and must be refused.
#include "convoy/rapid_auth.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>
#include <functional>
#include <random>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using Key = std::shared_ptr<EVP_PKEY>;

// A command is one byte for each field: hour, minute, second, hundredth, vehicle, lane, action and speed.
using Command = std::array<std::uint8_t, 8>;
constexpr Command kValuesInField = {24, 60, 60, 100, 200, 8, 16, 130};

using Signature = std::vector<std::uint8_t>;

struct Scheme {
  const char* name;
  std::function<void(const Command&, Signature&)> sign;
  std::function<bool(const Command&, Signature&)> verify;
};

void check(bool has_succeeded, const char* step) {
  if (!has_succeeded) throw std::runtime_error(std::string("cannot ") + step);
}

Key own(EVP_PKEY* key) {
  check(key, "make a key");
  return {key, EVP_PKEY_free};
}

std::shared_ptr<convoy_ra_signer> make_signer(const Key& key) {
  std::array<std::uint8_t, 256> numbers{};
  std::array<convoy_ra_value, 256> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = {&(numbers[i] = static_cast<std::uint8_t>(i)), 1};
  std::vector<convoy_ra_field> fields;
  for (const std::uint8_t count : kValuesInField) fields.push_back({values.data(), count});

  convoy_ra_signer* signer = nullptr;
  check(convoy_ra_signer_new(key.get(), fields.data(), fields.size(), 0, nullptr, &signer) == CONVOY_OK,
        "make a signer");
  return {signer, convoy_ra_signer_free};
}

// The vehicle knows only what the centre exported.
std::shared_ptr<convoy_ra_public_key> send_public_key(const convoy_ra_signer* signer) {
  std::array<std::uint8_t, 512> sent{};
  std::size_t size = sent.size();
  convoy_ra_public_key* key = nullptr;
  check(convoy_ra_public_key_export(convoy_ra_signer_public_key(signer), sent.data(), &size) == CONVOY_OK &&
            convoy_ra_public_key_import(sent.data(), size, &key) == CONVOY_OK,
        "send the public key");
  return {key, convoy_ra_public_key_free};
}

std::array<convoy_ra_value, 8> fields_of(const Command& command) {
  std::array<convoy_ra_value, 8> fields{};
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = {&command[i], 1};
  return fields;
}

Scheme rapid(const std::shared_ptr<convoy_ra_signer>& signer) {
  const auto sign = [signer](const Command& command, Signature& signature) {
    const auto fields = fields_of(command);
    convoy_ra_message message = {fields.data(), fields.size(), signature.data(), signature.size()};
    check(convoy_ra_sign(signer.get(), &message) == CONVOY_OK, "sign");
    signature.resize(message.signature_size);
  };
  const auto verify = [key = send_public_key(signer.get())](const Command& command, Signature& signature) {
    const auto fields = fields_of(command);
    const convoy_ra_message message = {fields.data(), fields.size(), signature.data(), signature.size()};
    return convoy_ra_verify(key.get(), &message) == CONVOY_OK;
  };
  return {"Rapid Authentication", sign, verify};
}

// On the default provider, and with its contexts kept, which is its fastest way.
Scheme plain(const char* name, const Key& key) {
  const auto context = [&](int (*init)(EVP_PKEY_CTX*)) {
    std::shared_ptr<EVP_PKEY_CTX> made(EVP_PKEY_CTX_new_from_pkey(nullptr, key.get(), "provider=default"),
                                       EVP_PKEY_CTX_free);
    check(made && init(made.get()) > 0 && EVP_PKEY_CTX_set_signature_md(made.get(), EVP_sha256()) > 0, "set up EVP");
    return made;
  };
  const auto hash = [](const Command& command) {
    std::array<std::uint8_t, 32> digest{};
    check(EVP_Digest(command.data(), command.size(), digest.data(), nullptr, EVP_sha256(), nullptr), "hash");
    return digest;
  };
  const auto sign = [hash, signing = context(EVP_PKEY_sign_init)](const Command& command, Signature& signature) {
    std::size_t size = signature.size();
    check(EVP_PKEY_sign(signing.get(), signature.data(), &size, hash(command).data(), 32) > 0, "sign");
    signature.resize(size);
  };
  const auto verify = [hash, verifying = context(EVP_PKEY_verify_init)](const Command& command, Signature& signature) {
    const int result = EVP_PKEY_verify(verifying.get(), signature.data(), signature.size(), hash(command).data(), 32);
    ERR_clear_error();
    return result == 1;
  };
  return {name, sign, verify};
}

double percentile_us(std::vector<Clock::duration>& times, std::size_t percent) {
  std::ranges::sort(times);
  return std::chrono::duration<double, std::micro>(times[times.size() * percent / 100]).count();
}

// Sends commands at the rate, or as fast as it can if that is less. Returns the number of wrong verdicts.
std::size_t stream(const Scheme& scheme, std::size_t rate, std::chrono::milliseconds duration) {
  std::mt19937 random(1);
  std::vector<Clock::duration> signing;
  std::vector<Clock::duration> end_to_end;
  std::size_t wrong = 0;
  const auto start = Clock::now();
  do {
    Command command{};
    for (std::size_t i = 0; i < command.size(); ++i)
      command[i] = static_cast<std::uint8_t>(random() % kValuesInField[i]);
    Signature signature(512);

    const auto issued = Clock::now();
    scheme.sign(command, signature);
    signing.push_back(Clock::now() - issued);
    wrong += scheme.verify(command, signature) ? 0 : 1;
    end_to_end.push_back(Clock::now() - issued);

    command[random() % command.size()] ^= 1;
    if (signing.size() % 10 == 0 && scheme.verify(command, signature)) ++wrong;
    std::this_thread::sleep_until(start + std::chrono::nanoseconds(signing.size() * 1'000'000'000 / rate));
  } while (Clock::now() < start + duration);

  const std::chrono::duration<double> taken = Clock::now() - start;
  std::printf("%-22s %9.0f %9.1f %9.1f %9.1f %9.1f %6zu\n", scheme.name,
              static_cast<double>(signing.size()) / taken.count(), percentile_us(signing, 50),
              percentile_us(signing, 99), percentile_us(end_to_end, 50), percentile_us(end_to_end, 99), wrong);
  return wrong;
}

std::size_t compare(std::size_t rate, std::chrono::milliseconds duration) {
  auto signer = make_signer(own(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048})));
  std::printf("%-22s %9s %19s %19s\n%-22s %9s %9s %9s %9s %9s %6s\n", "", "", "signing, us", "end to end, us", "scheme",
              "sent/s", "p50", "p99", "p50", "p99", "wrong");
  std::size_t wrong = stream(rapid(signer), rate, duration);
  std::uint64_t pool_empty = 0;
  convoy_ra_signer_counter(signer.get(), "pool_empty", &pool_empty);
  signer.reset();

  duration = std::min(duration, std::chrono::milliseconds(2000));
  wrong +=
      stream(plain("RSA-2048", own(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}))), rate, duration);
  wrong += stream(plain("ECDSA P-256", own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"))), rate, duration);
  std::printf("The pool of tokens was empty for %" PRIu64 " commands.\n", pool_empty);
  return wrong;
}

}  // namespace

int main(int argc, char** argv) try {
  std::size_t rate = 3000;
  int milliseconds = 2000;
  CLI::App app(
      "Signs and verifies a stream of commands. Exits with 1 after a wrong verdict, and with 2 if it cannot run.");
  app.option_defaults()->always_capture_default();
  app.add_option("--rate", rate, "Commands a second")->check(CLI::Range(1, 100'000));
  app.add_option("--ms", milliseconds, "How long the stream lasts")->check(CLI::Range(1, 600'000));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return compare(rate, std::chrono::milliseconds(milliseconds)) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "rapid_auth: %s\n", error.what());
  ERR_print_errors_fp(stderr);
  return 2;
}
