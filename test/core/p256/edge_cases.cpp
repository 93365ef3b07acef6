// Signatures at the edges of ECDSA's rules. Most invalid ones would pass if one check were left out.
#include <string>
#include <utility>

#include "test/core/p256/cases.h"
#include "test/core/p256/signing.h"

namespace convoy::test {
namespace {

using enum p256::P256Verdict;
using p256::P256KeyForm;
using Named = std::pair<const char*, Number>;

// The first point on the curve from this x, going in steps.
CurvePoint point_near(Number x, int step) {
  while (!curve_point_at(x, true)) x = x + step;
  return curve_point_at(x, true).value();
}

class EdgeCases {
 public:
  P256Cases all() && {
    add_final_sums();
    add_digests();
    add_large_x();
    add_ranges();
    add_scalars();
    add_special_keys();
    add_invalid_keys();
    return std::move(cases_);
  }

 private:
  // The request whose sum is this point, whatever r claims: the key is solved from (digest * G + r * key) / s.
  p256::P256Request reaching(const CurvePoint& sum, const Number& digest, const Number& r, const Number& s) const {
    const Number r_inverse = r.inverse(n_);
    return request_of(digest, r, s, curve_sum(0 - digest * r_inverse, s * r_inverse, sum).value());
  }

  void add_final_sums() {
    const Number secret = u1_ * u2_.inverse(n_);
    cases_.push_back(case_for("u1 * G = u2 * key", u1_, u2_, generator_times(secret)));
    cases_.push_back(case_for("u1 * G = -u2 * key", u1_, u2_, generator_times(0 - secret)));
    cases_.push_back(case_for("G - G", 1, 1, generator_times(-1)));
    cases_.push_back(case_for("G + G", 1, 1, generator_times(1)));
    cases_.push_back({"the sum at infinity, with r the x of either term",
                      request_for(u1_, u2_, generator_times(u1_).x % n_, generator_times(0 - secret)),
                      kInvalidSignature});
  }

  void add_digests() {
    for (const auto& [name, digest] : {Named{"0", 0},
                                       {"1", 1},
                                       {"n - 1", n_ - 1},
                                       {"n", n_},
                                       {"n + 1", n_ + 1},
                                       {"p", p_},
                                       {"2^256 - 1", top_ - 1}}) {
      P256Case made = {std::string("digest ") + name, reaching(key_, digest, key_.x, u2_), kValid};
      cases_.push_back(made);
      made.request.digest.back() ^= 2;
      cases_.push_back({made.name + ", altered", made.request, kInvalidSignature});
    }
  }

  void add_large_x() {
    for (const CurvePoint& sum : {point_near(n_ + 1, 1), point_near(p_ - 1, -1)}) {
      cases_.push_back({"x between n and p", reaching(sum, u1_, sum.x - n_, u2_), kValid});
      cases_.push_back({"r = x between n and p", reaching(sum, u1_, sum.x, u2_), kInvalidSignature});
    }
    const CurvePoint below_n = point_near(n_ - 1, -1);
    cases_.push_back({"x just below n", reaching(below_n, u1_, below_n.x, u2_), kValid});
    const CurvePoint tiny = point_near(1, 1);
    cases_.push_back({"a tiny x", reaching(tiny, u1_, tiny.x, u2_), kValid});
    cases_.push_back({"r = x + n", reaching(tiny, u1_, tiny.x + n_, u2_), kInvalidSignature});
    cases_.push_back({"r + n = x + p", reaching(tiny, u1_, tiny.x + p_ - n_, u2_), kInvalidSignature});
    cases_.push_back({"r + n = x + 2^256", reaching(tiny, u1_, tiny.x + top_ - n_, u2_), kInvalidSignature});
    cases_.push_back({"r + n = p, and x = 0", reaching(point_near(0, 1), u1_, p_ - n_, u2_), kInvalidSignature});
  }

  void add_ranges() {
    for (const auto& [name, s] : {Named{"1", 1}, {"2", 2}, {"2^255", top_ / 2}, {"n - 1", n_ - 1}}) {
      cases_.push_back({std::string("s = ") + name, reaching(key_, u1_, key_.x, s), kValid});
    }
    for (const auto& [name, s] : {Named{"n + 1", n_ + 1}, {"2^256 - 1", top_ - 1}}) {
      cases_.push_back(
          {std::string("s = ") + name + ", valid modulo n", reaching(key_, u1_, key_.x, s), kInvalidSignature});
    }
    for (const auto& [name, bad] : {Named{"0", 0}, {"n", n_}, {"p", p_}, {"2^256 - 1", top_ - 1}}) {
      cases_.push_back({std::string("r = ") + name, request_of(u1_, bad, u2_, key_), kInvalidSignature});
      cases_.push_back({std::string("s = ") + name, request_of(u1_, u2_, bad, key_), kInvalidSignature});
      cases_.push_back({std::string("digest, r and s = ") + name, request_of(bad, bad, bad, key_), kInvalidSignature});
    }
  }

  // Scalars whose digits are all the smallest or all the largest.
  void add_scalars() {
    for (const auto& [name, scalar] : {Named{"1", 1},
                                       {"2", 2},
                                       {"n - 2", n_ - 2},
                                       {"n - 1", n_ - 1},
                                       {"2^255 - 1", top_ / 2 - 1},
                                       {"2^255", top_ / 2},
                                       {"0x11...11", (top_ - 1) / 15},
                                       {"0x01...01", (top_ - 1) / 255}}) {
      cases_.push_back(case_for(std::string("u1 = ") + name, scalar, u2_, key_));
      cases_.push_back(case_for(std::string("u2 = ") + name, u1_, scalar, key_));
    }
  }

  void add_special_keys() {
    for (const int multiple : {1, -1, 2, -2, 3, 15, 16, -255}) {
      const std::string name = "key " + std::to_string(multiple) + " * G";
      cases_.push_back(case_for(name, u1_, u2_, generator_times(multiple)));
      cases_.push_back(compressed(case_for(name + " with u1 = u2", u1_, u1_, generator_times(multiple))));
    }
    for (const CurvePoint& key : {point_near(0, 1), point_near(p_ - 1, -1), tiny_y_, {tiny_y_.x, p_ - tiny_y_.y}}) {
      const P256Case made = case_for("a key with an extreme coordinate", u1_, u2_, key);
      cases_.push_back(made);
      cases_.push_back(compressed(made));
    }
    P256Case opposite = case_for("the opposite key", u1_, u2_, key_);
    opposite.request.key_y = (p_ - key_.y).bytes();
    opposite.verdict = kInvalidSignature;
    cases_.push_back(opposite);
    cases_.push_back(compressed(opposite));
  }

  // A signature that is valid under `signer`, presented with another key.
  P256Case with_key(const char* name, const CurvePoint& signer, const CurvePoint& presented) const {
    P256Case made = case_for(name, u1_, u2_, signer);
    made.request.key_x = presented.x.bytes();
    made.request.key_y = presented.y.bytes();
    made.verdict = kInvalidKey;
    return made;
  }

  void add_invalid_keys() {
    cases_.push_back(with_key("a key off the curve", key_, {key_.x, key_.y + 2}));
    cases_.push_back(with_key("the key (0, 0)", key_, {0, 0}));
    cases_.push_back(with_key("a key of all ones", key_, {top_ - 1, top_ - 1}));
    cases_.push_back(with_key("a key with y + p", tiny_y_, {tiny_y_.x, tiny_y_.y + p_}));
    for (const CurvePoint& key : {point_near(0, 1), point_near(1, 1)}) {
      const P256Case made = with_key("a key with x + p", key, {key.x + p_, key.y});
      cases_.push_back(made);
      cases_.push_back(compressed(made));
    }
    Number x = key_.x;
    while (curve_point_at(x, true)) x = x + 1;
    P256Case no_root = compressed(with_key("an x with no point", key_, {x, 0}));
    cases_.push_back(no_root);
    no_root.request.s.fill(0);
    cases_.push_back({"an invalid key and s = 0", no_root.request, kInvalidKey});
    P256Case unknown_form = with_key("an unknown form of key", key_, key_);
    unknown_form.request.key_form = P256KeyForm{5};
    cases_.push_back(unknown_form);
  }

  const Number p_ = curve_prime();
  const Number n_ = curve_order();
  const Number top_ = Number::power_of_two(256);
  Random random_{256};
  const Number u1_ = random_scalar(random_);
  const Number u2_ = random_scalar(random_);
  const CurvePoint key_ = generator_times(random_scalar(random_));
  const CurvePoint tiny_y_ = {Number::from_hex("D7325D7646CD60D80A92738CEB345F844CFFAF35841022CAB176F692DE8DE1D7"), 5};
  P256Cases cases_;
};

}  // namespace

P256Cases p256_edge_cases() { return EdgeCases().all(); }

}  // namespace convoy::test
