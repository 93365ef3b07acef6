#include "workloads/p256/workload.h"

#include "workloads/names.h"

namespace convoy::workloads {
namespace {

// A signature that OpenSSL made over SHA-256("convoy").
constexpr P256Number kDigest = {0x56, 0xDC, 0x1A, 0x01, 0x1E, 0xB4, 0x60, 0x6C, 0x89, 0xE9, 0x8B,
                                0x2D, 0x7E, 0x20, 0x5F, 0x38, 0xD1, 0xDA, 0xF7, 0xEE, 0x1A, 0x88,
                                0xAC, 0x42, 0x64, 0x2E, 0x55, 0xA9, 0x96, 0x12, 0xFB, 0xB9};
constexpr P256Number kR = {0x77, 0x44, 0x65, 0xBC, 0xD5, 0x09, 0xFF, 0x91, 0x88, 0x46, 0x28,
                           0x42, 0x76, 0x23, 0x12, 0xDF, 0x6B, 0x82, 0x0C, 0x91, 0x0C, 0x82,
                           0x67, 0xAF, 0xF9, 0x49, 0x0C, 0x7B, 0x66, 0xB1, 0x17, 0x23};
constexpr P256Number kS = {0x7E, 0xF7, 0xC5, 0x29, 0xF4, 0x43, 0xEB, 0x56, 0x74, 0xE0, 0x50,
                           0x32, 0xEC, 0xB9, 0xB7, 0x47, 0x10, 0x89, 0x00, 0x3F, 0x07, 0xE9,
                           0x61, 0x39, 0xBA, 0x6F, 0x0F, 0x31, 0x50, 0x3C, 0xD8, 0xB8};
constexpr P256Number kKeyX = {0x36, 0x53, 0x2D, 0x75, 0x5F, 0xB1, 0xAC, 0x86, 0xEC, 0x78, 0xED,
                              0x08, 0x17, 0xAC, 0xF1, 0x2A, 0x97, 0x0C, 0x13, 0x84, 0xE5, 0x8B,
                              0xC4, 0xF6, 0x5D, 0x25, 0xF8, 0x5F, 0x02, 0x21, 0xF3, 0x52};
constexpr P256Number kOddKeyY = {0x9D, 0xEE, 0xCF, 0x59, 0x1A, 0xDF, 0x52, 0xFF, 0x43, 0x1C, 0x51,
                                 0xAE, 0x2C, 0xAF, 0x95, 0x67, 0x59, 0x64, 0x31, 0x81, 0xB9, 0x79,
                                 0x7E, 0x34, 0xB0, 0x2E, 0xF5, 0xD5, 0x24, 0xC3, 0x6B, 0xAB};

constexpr P256Number with_bit_flipped(P256Number number) {
  number[16] ^= 1;
  return number;
}

struct KnownAnswer {
  P256Request request;
  P256Verdict verdict;
};

using enum P256KeyForm;
using enum P256Verdict;

constexpr auto kKnownAnswers = std::to_array<KnownAnswer>({
    {{kDigest, kR, kS, kKeyX, kOddKeyY, kUncompressed}, kValid},
    {{with_bit_flipped(kDigest), kR, kS, kKeyX, kOddKeyY, kUncompressed}, kInvalidSignature},
    {{kDigest, kR, kS, kKeyX, {}, kCompressedOdd}, kValid},
    {{kDigest, kR, kS, kKeyX, {}, kCompressedEven}, kInvalidSignature},
    {{kDigest, kR, {}, kKeyX, kOddKeyY, kUncompressed}, kInvalidSignature},
    {{kDigest, kR, kS, kKeyX, with_bit_flipped(kOddKeyY), kUncompressed}, kInvalidKey},
});

class P256Verify final : public batch::Workload {
 public:
  P256Verify()
      : Workload({.id = kFirstP256Id,
                  .name = "p256-verify",
                  .operation = kEcdsaVerify,
                  .cpu_seconds = 55e-6,
                  .item_bytes = sizeof(P256Request) + sizeof(P256Result),
                  .secret = false}) {}

  bool is_well_formed(const batch::Item& item) const override {
    return item.request.size() == sizeof(P256Request) && item.result.size() == sizeof(P256Result);
  }

  std::size_t known_answer_count() const override { return kKnownAnswers.size(); }

  void add_known_request(std::size_t number, batch::RequestBuffer& requests) const override {
    requests.add(sizeof(P256Request), sizeof(P256Result)).request_as<P256Request>() = kKnownAnswers.at(number).request;
  }

  bool is_known_answer(std::size_t number, const batch::Item& item) const override {
    return item.result_as<P256Result>().verdict == kKnownAnswers.at(number).verdict;
  }
};

}  // namespace

const batch::Workload& p256_verify() {
  static const auto& workload = *new P256Verify;
  return workload;
}

}  // namespace convoy::workloads
