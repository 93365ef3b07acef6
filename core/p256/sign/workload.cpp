#include "core/p256/sign/workload.h"

#include "core/base/lasting.h"
#include "core/operations.h"
#include "core/p256/cpu/numbers.h"

namespace convoy::p256 {
namespace {

// Of the requests that add_known_request makes. The tests work them out again with OpenSSL's hash and curve.
constexpr struct {
  U256 r, s;
} kKnownSignatures[] = {
    {{0x41E6B96B746924AD, 0x4903BF679BA198AB, 0x5DE87E8BE1226743, 0xCD35A489DCEB6723},
     {0xE74B3FBD2AC46D9D, 0xE02A2FA81BD773C8, 0xBC0A40016EB540D1, 0x9445394A63CB97AE}},
    {{0x7BFA0B50B207E062, 0xCBF3809375633C4C, 0x845FD97F960E1030, 0x095BC561C6559E7E},
     {0xE17A6F4F5FF96634, 0xB5F9F24B224DBF10, 0x65BD58E28AB16672, 0xCC4C2E4ECB376ABE}},
    {{0xF0E08762EEDCFB38, 0x5D42CDE74D349DCB, 0x6515299DDAAE5336, 0x5C373B834E7D99B2},
     {0x3FDFDB1F20C23CD1, 0xAD78A0A195B1389D, 0xF96057833A6C7567, 0x7DB098191947C4CF}},
};

class P256Sign final : public engine::Workload {
 public:
  P256Sign()
      : Workload({.id = kFirstP256Id + 2,
                  .name = "p256-sign",
                  .operation = kEcdsaSign,
                  .cpu_seconds = 16e-6,
                  .item_bytes = sizeof(SigningRequest) + sizeof(Signature),
                  .secret = true,
                  .stays_on_cpu = true}) {}

  bool is_well_formed(const engine::Item& item) const override {
    return item.request.size() == sizeof(SigningRequest) && item.result.size() == sizeof(Signature);
  }

  bool admit(const engine::Item& /*item*/) const override { return false; }

  std::size_t known_answer_count() const override { return std::size(kKnownSignatures); }

  void add_known_request(std::size_t number, engine::RequestBuffer& requests) const override {
    const engine::Item item = requests.add(sizeof(SigningRequest), sizeof(Signature));
    for (std::size_t i = 0; i < item.request.size(); ++i) {
      item.request[i] = static_cast<std::uint8_t>(97 * number + i * i + 1);
    }
    item.request_as<SigningRequest>().place = number;
  }

  bool is_known_answer(std::size_t number, const engine::Item& item) const override {
    const auto& [r, s] = item.result_as<Signature>();
    return !item.declined && number_of(r) == kKnownSignatures[number].r && number_of(s) == kKnownSignatures[number].s;
  }
};

constinit Lasting<P256Sign> signing;

}  // namespace

const engine::Workload& p256_sign() {
  return signing.get([] { return P256Sign(); });
}

}  // namespace convoy::p256
