#include "core/p256/cpu/batch.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/p256/cpu/euclid.h"
#include "core/p256/encoding.h"

namespace convoy::p256 {
namespace {

constexpr std::size_t kMostTerms = kFirstKeyLayout.rows + kFirstGeneratorLayout.rows;
constexpr U256 kRModN = power_of_two(256, kN);
constexpr U256 kRSquaredModN = power_of_two(512, kN);
constexpr U256 kXOfTwiceG = {0xA60B48FC47669978, 0xC08969E277F21B35, 0x8A52380304B51AC3, 0x7CF27B188D034F7E};

// A request whose key is valid, and whose r and s are in range. It is valid if the x of u1 * G + u2 * key is r modulo
// n.
struct Signature {
  engine::Item* item;
  const Table* table;    // Null for a new key.
  const PublicKey* key;  // Only for a new key.
  U256 r, u1, u2;
  Match match;

  const P256Request& request() const { return item->request_as<const P256Request>(); }
  unsigned rows() const { return table ? table->layout().rows : 0; }

  // Takes 2^256 / s, since each multiplication divides by 2^256.
  void set_scalars(const U256& inverse) {
    r = number_of(request().r);
    u1 = kModN.multiply(number_of(request().digest), inverse);
    u2 = kModN.multiply(r, inverse);
  }

  // Anyone can make a sum S infinite under a key of their own, which leaves the match unknown. S + G has the x of G
  // only if S is infinite or is -2G. Unless r is the x of 2G, a match for this probe thus proves the signature invalid.
  bool needs_probe() const { return match == Match::kUnknown && r != kXOfTwiceG; }
  Signature probe() const {
    Signature shifted = *this;
    shifted.r = number_of(kGenerator.x);
    number::add_mod(shifted.u1, u1, U256{1}, kN);
    return shifted;
  }
};

void answer(engine::Item& item, P256Verdict verdict) { item.result_as<P256Result>().verdict = verdict; }

void answer(engine::Item& item, Match match) {
  item.declined = match == Match::kUnknown;
  answer(item, match == Match::kYes ? P256Verdict::kValid : P256Verdict::kInvalidSignature);
}

[[gnu::noinline]] Match match_alone(const Curve& curve, const Table& generator, const Signature& signature) {
  std::array<Term, kMostTerms> terms;
  signature.table->write_terms_var(signature.u2, &terms[0], 1);
  generator.write_terms_var(signature.u1, &terms[signature.rows()], 1);
  return curve.match_one_var({terms.data(), signature.rows() + generator.layout().rows}, signature.r);
}

// Up to a full batch of items of any kind.
class Batch {
 public:
  Batch(const Curve& curve, TableStore::Reader& tables) : curve_(curve), tables_(tables) {}

  // Returns the requests that had a valid key with no table.
  [[gnu::noinline]] std::vector<const P256Request*> verify(std::span<engine::Item> items) {
    std::vector<const P256Request*> without_table = take(items);
    if (signatures_.empty()) return {};
    set_scalars();
    std::ranges::sort(signatures_, {}, [](const Signature& each) { return std::pair(each.rows(), each.item); });
    match_all(signatures_);
    std::vector<Signature> probes;
    for (const Signature& signature : signatures_) {
      answer(*signature.item, signature.match);
      if (signature.needs_probe()) probes.push_back(signature.probe());
    }
    match_all(probes);
    for (const Signature& probe : probes) {
      if (probe.match == Match::kYes) answer(*probe.item, Match::kNo);
    }
    return without_table;
  }

 private:
  // Answers the items that need no point arithmetic, and keeps the rest.
  std::vector<const P256Request*> take(std::span<engine::Item> items) {
    std::vector<const P256Request*> unknown, without_table;
    std::array<const Table*, kFullBatch> tables;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const P256Request& request = items[i].request_as<const P256Request>();
      tables[i] = tables_.find(request);
      if (!tables[i]) unknown.push_back(&request);
    }
    new_keys_ = decode_keys(curve_, unknown);
    auto next_decoded = new_keys_.begin();
    signatures_.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      const P256Request& request = items[i].request_as<const P256Request>();
      const std::optional<PublicKey>* key = tables[i] ? nullptr : &*next_decoded++;
      if (key && !*key) {
        answer(items[i], P256Verdict::kInvalidKey);
      } else if (!is_signature_in_range(request)) {
        answer(items[i], P256Verdict::kInvalidSignature);
      } else {
        signatures_.push_back({&items[i], tables[i], key ? &**key : nullptr});
        if (key) without_table.push_back(&request);
      }
    }
    return without_table;
  }

  void set_scalars() {
    const std::size_t count = signatures_.size();
    std::vector<U256> inverses(2 * count);
    for (std::size_t i = 0; i < count; ++i) inverses[i] = number_of(signatures_[i].request().s);
    divide_all_var(kRModN, {inverses.data(), count}, kModN, &inverses[count]);
    for (std::size_t i = 0; i < count; ++i) signatures_[i].set_scalars(inverses[i]);
  }

  // They are in order of their rows.
  void match_all(std::span<Signature> rest) {
    while (!rest.empty()) {
      const auto alike = rest.first(std::ranges::count(rest, rest[0].rows(), &Signature::rows));
      alike[0].table ? match_under_tables(alike) : match_under_new_keys(alike);
      rest = rest.subspan(alike.size());
    }
  }

  // Lays out the signatures' terms, the key's first, and takes the answers that `match` finds, unless it gives up.
  // Spare lanes repeat the last signature.
  template <class WriteKeyTerms, class MatchSums>
  bool match_together(std::span<Signature> signatures, unsigned key_rows, const WriteKeyTerms& write_key_terms,
                      const MatchSums& match) {
    const std::size_t count = (signatures.size() + curve_.lanes() - 1) / curve_.lanes() * curve_.lanes();
    std::vector<Term> terms(count * (key_rows + tables_.generator().layout().rows));
    std::vector<U256> r(count);
    std::array<Match, kFullBatch> matches;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t index = std::min(i, signatures.size() - 1);
      const Signature& signature = signatures[index];
      write_key_terms(index, &terms[i], count);
      tables_.generator().write_terms_var(signature.u1, &terms[key_rows * count + i], count);
      r[i] = signature.r;
    }
    if (!match(Sums{terms, r, {matches.data(), count}})) return false;
    for (std::size_t i = 0; i < signatures.size(); ++i) signatures[i].match = matches[i];
    return true;
  }

  // Those that would fill half of the lanes or fewer. They are faster when each is spread over several.
  std::span<Signature> stragglers_of(std::span<Signature> signatures) const {
    const std::size_t count = signatures.size() % curve_.lanes();
    return signatures.last(2 * count <= curve_.lanes() ? count : 0);
  }

  // All go one by one, if one of them spoils a shared inversion.
  void match_under_tables(std::span<Signature> signatures) {
    const auto together = signatures.first(signatures.size() - stragglers_of(signatures).size());
    const auto write_key_terms = [&](std::size_t i, Term* terms, std::size_t stride) {
      together[i].table->write_terms_var(together[i].u2, terms, stride);
    };
    if (!together.empty() && match_together(together, together[0].rows(), write_key_terms,
                                            [&](const Sums& sums) { return curve_.match_many_var(sums); })) {
      signatures = signatures.subspan(together.size());
    }
    for (Signature& signature : signatures) signature.match = match_alone(curve_, tables_.generator(), signature);
  }

  // What halved scalars leave unknown, whole ones take again.
  void match_under_new_keys(std::span<Signature> signatures) {
    const std::span<Signature> stragglers = stragglers_of(signatures);
    for (auto rest = stragglers; !rest.empty();) {
      const auto some = rest.first(std::min(rest.size(), curve_.lanes() / 4));
      match_halved(some);
      rest = rest.subspan(some.size());
    }
    if (std::ranges::count(stragglers, Match::kUnknown, &Signature::match) == 0) {
      signatures = signatures.first(signatures.size() - stragglers.size());
    }
    if (!signatures.empty()) match_whole(signatures);
  }

  [[gnu::noinline]] void match_halved(std::span<Signature> signatures) {
    const std::size_t count = signatures.size(), rows = tables_.generator().layout().rows;
    std::vector<Term> terms(count * rows);
    std::vector<HalvedSum> sums(count);
    for (std::size_t i = 0; i < count; ++i) {
      const auto& [item, table, key, r, u1, u2, match] = signatures[i];
      const U256 v = short_denominator_var(u2), factor = kModN.multiply(v, kRSquaredModN);
      tables_.generator().write_terms_var(kModN.multiply(u1, factor), &terms[i * rows], 1);
      sums[i] = {.key = {number_of(key->x), number_of(key->y)},
                 .r = r,
                 .f = y_squared_at(r),
                 .u = kModN.multiply(u2, factor),
                 .v = v,
                 .terms = {&terms[i * rows], rows}};
    }
    std::array<Match, kFullBatch> matches;
    curve_.match_halved_var(sums, {matches.data(), count});
    for (std::size_t i = 0; i < count; ++i) {
      signatures[i].match = has_second_x(signatures[i].r) ? Match::kUnknown : matches[i];
    }
  }

  [[gnu::noinline]] void match_whole(std::span<Signature> signatures) {
    std::vector<PublicKey> keys(signatures.size());
    std::ranges::transform(signatures, keys.begin(), [](const Signature& each) { return *each.key; });
    const SingleRows rows(curve_, keys);
    const auto write_key_terms = [&](std::size_t i, Term* terms, std::size_t stride) {
      rows.write_terms_var(i, signatures[i].u2, terms, stride);
    };
    match_together(signatures, SingleRows::kLayout.rows, write_key_terms, [&](const Sums& sums) {
      curve_.match_with_doubling_var(SingleRows::kLayout, sums);
      return true;
    });
  }

  const Curve& curve_;
  TableStore::Reader& tables_;
  std::vector<Signature> signatures_;
  std::vector<std::optional<PublicKey>> new_keys_;
};

// The way of a lone call under a table, which allocates nothing. Returns false if the item must go as a batch.
[[gnu::noinline]] bool verify_quickly(const Curve& curve, TableStore::Reader& tables, engine::Item& item) {
  Signature signature = {&item, tables.find(item.request_as<const P256Request>())};
  if (!signature.table || !is_signature_in_range(signature.request())) return false;
  signature.set_scalars(divide_var(kRModN, number_of(signature.request().s), kModN));
  signature.match = match_alone(curve, tables.generator(), signature);
  const bool is_refuted =
      signature.needs_probe() && match_alone(curve, tables.generator(), signature.probe()) == Match::kYes;
  answer(item, is_refuted ? Match::kNo : signature.match);
  return true;
}

}  // namespace

Uses verify_var(TableStore& store, std::span<engine::Item> items) {
  if (items.size() > kFullBatch) throw std::length_error("too many P-256 requests for one batch");
  TableStore::Reader tables(store, items.size());
  if (items.size() == 1 && verify_quickly(store.curve(), tables, items[0])) return {{}, tables.busy_key()};
  return {Batch(store.curve(), tables).verify(items), tables.busy_key()};
}

}  // namespace convoy::p256
