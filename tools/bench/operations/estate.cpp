// Sealing 80-byte messages, each with a key and a nonce of its own.
#include "core/estate/workload.h"

#include "core/estate/cpu/estate.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

constexpr std::size_t kMessageSize = 80;
constexpr std::size_t kMessagesPerCall = 64;  // Of the baseline: one alone takes little longer than reading the clock.
constexpr const char* kCipherNames[] = {"ESTATE-TWEAES-128", "SESTATE-TWEAES-128-6", "ESTATE-TWEGIFT-128"};

struct Sealed {
  bool operator==(const Sealed&) const = default;

  std::array<std::uint8_t, kMessageSize> text;
  estate::EstateBlock tag;
};

struct Plain {
  estate::Message into(Sealed& out) const {
    return {key.data(), nonce.data(), nullptr, 0, text.data(), out.text.data(), text.size(), out.tag.data()};
  }

  estate::EstateBlock key, nonce;
  std::array<std::uint8_t, kMessageSize> text;
};

class Estate final : public Subject {
 public:
  explicit Estate(estate::Variant variant) : job_{variant, false} {}

  const estate::EstateWorkload& workload() const override { return estate::EstateWorkload::of(job_, 0); }
  bool is_in_default_provider() const override { return false; }

  std::vector<Baseline> other_baselines() override {
    const auto caller = [this](Turns turns) -> Call {
      turns.pool /= kMessagesPerCall;
      turns.next %= turns.pool;
      return [this, turns]() mutable {
        const std::size_t first = turns.take() * kMessagesPerCall;
        std::array<Sealed, kMessagesPerCall> out{};
        seal_on_cpu(first, out.data());
        return std::equal(out.begin(), out.end(), &expected_[first]);
      };
    };
    return {{"bare CPU code", kMessagesPerCall, caller}};
  }

  void resize_pool(std::size_t count) override {
    plain_.resize(count);
    expected_.resize(count);
    out_.resize(count);
    messages_.resize(count);
    statuses_.resize(count);
  }

  void make_inputs(Range run) override {
    Random random(run.first);
    fill_randomly(random, {reinterpret_cast<std::uint8_t*>(&plain_[run.first]), run.count * sizeof(Plain)});
    for (std::size_t i = run.first; i < run.first + run.count; ++i) {
      messages_[i] = plain_[i].into(out_[i]);
      if (i % kMessagesPerCall == 0) seal_on_cpu(i, &expected_[i]);
    }
  }

  Call evp_caller(OSSL_LIB_CTX* library, Turns turns) override {
    const Owned<EVP_CIPHER> cipher(EVP_CIPHER_fetch(library, kCipherNames[job_.variant], nullptr));
    const std::shared_ptr<EVP_CIPHER_CTX> sealer = Owned<EVP_CIPHER_CTX>(EVP_CIPHER_CTX_new());
    require(cipher && EVP_EncryptInit_ex2(sealer.get(), cipher.get(), nullptr, nullptr, nullptr), "cannot use ESTATE");
    return [this, sealer, turns]() mutable {
      const std::size_t index = turns.take();
      const Plain& plain = plain_[index];
      Sealed out{};
      int size = 0;
      return EVP_EncryptInit_ex2(sealer.get(), nullptr, plain.key.data(), plain.nonce.data(), nullptr) &&
             EVP_EncryptUpdate(sealer.get(), out.text.data(), &size, plain.text.data(), kMessageSize) &&
             EVP_EncryptFinal_ex(sealer.get(), out.text.data() + size, &size) &&
             EVP_CIPHER_CTX_ctrl(sealer.get(), EVP_CTRL_AEAD_GET_TAG, estate::kBlockSize, out.tag.data()) > 0 &&
             out == expected_[index];
    };
  }

  void run_array(Range range) override {
    convoy_estate_seal(job_.variant, &messages_[range.first], range.count, &statuses_[range.first]);
  }

  bool check_array(Range range) override {
    bool is_right = take_statuses(statuses_, range);
    for (std::size_t i = range.first; i < range.first + range.count; ++i) is_right &= take_output(i);
    return is_right;
  }

  void add_request(std::size_t index, engine::RequestBuffer& requests) override {
    workload().encode(messages_[index], requests);
  }
  bool is_answer(std::size_t index, const engine::Item& item) override {
    return workload().decode(messages_[index], item) && take_output(index);
  }

 private:
  void seal_on_cpu(std::size_t first, Sealed* out) const {
    std::array<estate::Message, kMessagesPerCall> messages;
    std::array<std::uint8_t, kMessagesPerCall> verdicts;
    for (std::size_t i = 0; i < messages.size(); ++i) messages[i] = plain_[first + i].into(out[i]);
    estate::crypt(job_, messages, verdicts.data());
  }

  bool take_output(std::size_t index) { return std::exchange(out_[index], {}) == expected_[index]; }

  estate::Job job_;
  std::vector<Plain> plain_;
  std::vector<Sealed> expected_, out_;
  std::vector<estate::Message> messages_;
  std::vector<convoy_status> statuses_;
};

}  // namespace

void bench_estate(Session& session, convoy_estate_variant variant) {
  Estate subject(variant);
  measure_every_path(session, subject);
}

}  // namespace convoy::tools::bench
