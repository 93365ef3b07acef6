#include "core/p256/cpu/verifier.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "core/base/lasting.h"
#include "core/base/sharded.h"
#include "core/p256/encoding.h"

namespace convoy::p256 {
namespace {

constexpr std::size_t kMostTerms = kFirstKeyLayout.rows + kFirstGeneratorLayout.rows;
constexpr U256 kRModN = power_of_two(256, kN);
constexpr U256 kXOfTwiceG = {0xA60B48FC47669978, 0xC08969E277F21B35, 0x8A52380304B51AC3, 0x7CF27B188D034F7E};

// A request whose key is valid, and whose r and s are in range. It is valid if the x of u1 * G + u2 * key is r modulo
// n.
struct Signature {
  engine::Item* item;
  const Table* table;  // Null for a new key.
  std::size_t key;     // For a new key: its place among those of the batch.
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
  signature.table->write_terms(signature.u2, &terms[0], 1);
  generator.write_terms(signature.u1, &terms[signature.rows()], 1);
  return curve.match_one({terms.data(), signature.rows() + generator.layout().rows}, signature.r);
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
    const std::vector<std::optional<PublicKey>> decoded = decode_keys(curve_, unknown);
    auto next_decoded = decoded.begin();
    signatures_.reserve(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      const P256Request& request = items[i].request_as<const P256Request>();
      const std::optional<PublicKey>* key = tables[i] ? nullptr : &*next_decoded++;
      if (key && !*key) {
        answer(items[i], P256Verdict::kInvalidKey);
      } else if (!is_signature_in_range(request)) {
        answer(items[i], P256Verdict::kInvalidSignature);
      } else {
        signatures_.push_back({&items[i], tables[i], new_keys_.size()});
        if (!key) continue;
        new_keys_.push_back(**key);
        without_table.push_back(&request);
      }
    }
    return without_table;
  }

  void set_scalars() {
    const std::size_t count = signatures_.size();
    std::vector<U256> inverses(2 * count);
    for (std::size_t i = 0; i < count; ++i) inverses[i] = number_of(signatures_[i].request().s);
    divide_all(kRModN, {inverses.data(), count}, kModN, &inverses[count]);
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
      const Signature& signature = signatures[std::min(i, signatures.size() - 1)];
      write_key_terms(signature, &terms[i], count);
      tables_.generator().write_terms(signature.u1, &terms[key_rows * count + i], count);
      r[i] = signature.r;
    }
    if (!match(Sums{terms, r, {matches.data(), count}})) return false;
    for (std::size_t i = 0; i < signatures.size(); ++i) signatures[i].match = matches[i];
    return true;
  }

  // Those that do not fill the lanes go one by one. So do all, if one of them spoils a shared inversion.
  void match_under_tables(std::span<Signature> signatures) {
    const auto write_key_terms = [](const Signature& signature, Term* terms, std::size_t stride) {
      signature.table->write_terms(signature.u2, terms, stride);
    };
    const auto together = signatures.first(signatures.size() - signatures.size() % curve_.lanes());
    if (!together.empty() && match_together(together, together[0].rows(), write_key_terms,
                                            [&](const Sums& sums) { return curve_.match_many(sums); })) {
      signatures = signatures.subspan(together.size());
    }
    for (Signature& signature : signatures) signature.match = match_alone(curve_, tables_.generator(), signature);
  }

  void match_under_new_keys(std::span<Signature> signatures) {
    const SingleRows rows(curve_, new_keys_);
    const auto write_key_terms = [&](const Signature& signature, Term* terms, std::size_t stride) {
      rows.write_terms(signature.key, signature.u2, terms, stride);
    };
    match_together(signatures, SingleRows::kLayout.rows, write_key_terms, [&](const Sums& sums) {
      curve_.match_with_doubling(SingleRows::kLayout, sums);
      return true;
    });
  }

  const Curve& curve_;
  TableStore::Reader& tables_;
  std::vector<Signature> signatures_;
  std::vector<PublicKey> new_keys_;
};

// The way of a lone call, which allocates nothing. Returns false if the item must go as a batch.
[[gnu::noinline]] bool verify_quickly(const Curve& curve, TableStore::Reader& tables, engine::Item& item) {
  Signature signature = {&item, tables.find(item.request_as<const P256Request>())};
  if (!signature.table || !is_signature_in_range(signature.request())) return false;
  signature.set_scalars(divide(kRModN, number_of(signature.request().s), kModN));
  signature.match = match_alone(curve, tables.generator(), signature);
  const bool is_refuted =
      signature.needs_probe() && match_alone(curve, tables.generator(), signature.probe()) == Match::kYes;
  answer(item, is_refuted ? Match::kNo : signature.match);
  return true;
}

// The uses that count towards tables.
struct Uses {
  std::vector<const P256Request*> without_table;  // Only those with valid keys.
  std::optional<PublicKey> busy_key;
};

Uses verify(TableStore& store, std::span<engine::Item> items) {
  TableStore::Reader tables(store, items.size());
  if (items.size() == 1 && verify_quickly(store.curve(), tables, items[0])) return {{}, tables.busy_key()};
  return {Batch(store.curve(), tables).verify(items), tables.busy_key()};
}

struct KnownAnswer {
  const engine::Workload* workload;
  std::size_t number;
};

bool are_answered(TableStore& store, std::span<const KnownAnswer> known) {
  engine::RequestBuffer requests;
  std::vector<engine::Item> items(known.size());
  for (const auto& [workload, number] : known) workload->add_known_request(number, requests);
  for (std::size_t i = 0; i < items.size(); ++i) items[i] = requests[i];
  verify(store, items);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!known[i].workload->is_known_answer(known[i].number, items[i])) return false;
  }
  return true;
}

constinit Lasting<Verifier> process_verifier;

}  // namespace

// In 64-bit words a new key is no faster than in the default provider's assembly.
std::vector<engine::VectorCode::Speed> Verifier::speeds(const engine::Workload& workload) const {
  const std::size_t lanes = store_.curve().lanes();
  if (&workload == &p256_verify_frequent()) return {{1, lanes > 1 ? 11.0 : 5.0}, {kFullBatch, lanes > 1 ? 16.0 : 6.0}};
  if (&workload == &p256_verify() && lanes > 1) return {{lanes, 3}, {kFullBatch, 3.3}};
  return {};
}

// A key with a table has waited already.
std::size_t Verifier::start_up_cost(const engine::Workload& workload) const {
  return &workload == &p256_verify_frequent() ? 0 : VectorCode::start_up_cost(workload);
}

// So that no call stalls, the batch that has paid for the self-test builds no table.
void Verifier::run(const engine::Workload& /*workload*/, std::span<engine::Item> items) const {
  bool is_after_test = tester_.load(std::memory_order_relaxed) == thread_ordinal() + 1;
  if (is_after_test) tester_ = 0;
  for (; !items.empty(); is_after_test = false) {
    const auto some = items.first(std::min(items.size(), kFullBatch));
    const Uses uses = verify(store_, some);
    const bool may_widen =
        uses.without_table.empty() ? !is_after_test : store_.credit(uses.without_table, !is_after_test);
    if (may_widen && uses.busy_key) store_.widen(*uses.busy_key);
    items = items.subspan(some.size());
  }
}

// Either workload may be given any request, so this takes every path: the known answers of both in one batch, with
// enough under a table to share inversions, and then a valid and an invalid one alone.
void Verifier::self_test(const engine::Workload& /*workload*/) const {
  const engine::Workload& frequent = p256_verify_frequent();
  std::vector<KnownAnswer> known(8);
  for (std::size_t i = 0; i < known.size(); ++i) known[i] = {&frequent, i % 3};
  for (const engine::Workload* workload : {&frequent, &p256_verify()}) {
    for (std::size_t i = 0; i < workload->known_answer_count(); ++i) known.push_back({workload, i});
  }
  if (!are_answered(store_, known) || !are_answered(store_, {&known[0], 1}) || !are_answered(store_, {&known[1], 1})) {
    throw std::runtime_error("wrong answer in the self-test of P-256 on " + name());
  }
  tester_ = thread_ordinal() + 1;
}

const engine::VectorCode& verifier() {
  return process_verifier.get([] { return Verifier(table_store()); });
}

}  // namespace convoy::p256
