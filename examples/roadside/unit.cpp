#include "examples/roadside/unit.h"

#include <convoy/convoy.h>
#include <openssl/err.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>
#include <stdexcept>
#include <thread>

namespace roadside {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double kStaleSeconds = 1;
constexpr std::size_t kLargestBatch = 4096;

struct Heard {
  double arrival;
  const Message* message;
  bool is_forged;
  Signature signature;
  Digest digest;
};

void require(convoy_status status) {
  if (status == CONVOY_OK) return;
  ERR_print_errors_fp(stderr);
  throw std::runtime_error(convoy_status_text(status));
}

std::vector<convoy_status> verify(const Traffic& traffic, std::span<Heard> batch) {
  std::vector<convoy_p256_item> items;
  items.reserve(batch.size());
  for (Heard& heard : batch) {
    const Signer& signer = traffic.signers[heard.message->signer];
    heard.digest = digest_of(*heard.message, signer);
    items.push_back({heard.digest.data(), heard.digest.size(), heard.signature.data(), heard.signature.size(),
                     signer.public_key.data(), signer.public_key.size()});
  }
  std::vector<convoy_status> results(items.size());
  require(convoy_p256_verify(CONVOY_SIGNATURE_RAW, items.data(), items.size(), results.data()));
  return results;
}

// The first call sets the library up, which a real unit does before it opens its radio. Any more stand for a unit that
// has been running for a while, so that its signers have their tables and a GPU has started.
void warm_up(const Traffic& traffic, double seconds) {
  std::vector<Heard> batch(seconds > 0 ? kLargestBatch : 1);
  const auto end = Clock::now() + Seconds(seconds);
  std::size_t turn = 0;
  for (bool is_first = true; is_first || Clock::now() < end; is_first = false) {
    for (Heard& heard : batch) {
      heard.message = &traffic.messages[turn++ % traffic.messages.size()];
      heard.signature = heard.message->signature;
    }
    verify(traffic, batch);
  }
}

std::uint64_t verified_on(const std::string& route) {
  std::uint64_t count = 0;
  require(convoy_counter(("ecdsa_verify." + route).c_str(), &count));
  return count;
}

void record(Score& score, const Heard& heard, convoy_status result, double now) {
  ++score.verified;
  score.forged += heard.is_forged ? 1 : 0;
  ++score.latencies[std::llround(1000 * (now - heard.arrival) / Score::kTickMs)];
  if (result == (heard.is_forged ? CONVOY_BAD_SIGNATURE : CONVOY_OK) || score.wrong++ > 0) return;
  score.first_wrong = std::string(heard.is_forged ? "a forgery of " : "") + "message " +
                      std::to_string(heard.message->number + 1) + " of signer " +
                      std::to_string(heard.message->signer + 1) + ": " + convoy_status_text(result);
}

}  // namespace

double Score::latency_ms(double share) const {
  std::uint64_t answered = 0;
  for (const auto& [ticks, count] : latencies) {
    answered += count;
    if (static_cast<double>(answered) >= share * static_cast<double>(verified)) {
      return static_cast<double>(ticks) * kTickMs;
    }
  }
  return 0;
}

Score serve(Traffic traffic, const Load& load) {
  std::mt19937_64 random;
  std::exponential_distribution<double> gap(load.rate);
  std::bernoulli_distribution forges(load.forged_percent / 100);
  std::ranges::shuffle(traffic.messages, random);

  warm_up(traffic, load.warm_up_seconds);
  Score score;
  for (const char* route : {"cuda", "opencl", "service", "vector", "cpu"}) score.routes[route] = verified_on(route);

  // Arrivals follow their own schedule, so time spent behind it counts as latency. No queue is needed to hold them.
  const Clock::time_point start = Clock::now();
  const auto now = [&] { return Seconds(Clock::now() - start).count(); };
  std::vector<Heard> batch;
  std::size_t turn = 0;
  for (double arrival = 0; arrival < load.seconds;) {
    std::this_thread::sleep_until(start + Seconds(arrival + load.gather_ms / 1000));
    const double closing = std::min(now(), load.seconds);
    const double stale = now() - kStaleSeconds;
    for (batch.clear(); arrival < closing && batch.size() < kLargestBatch; arrival += gap(random)) {
      if (arrival < stale) {
        ++score.dropped;
        continue;
      }
      const Message& message = traffic.messages[turn++ % traffic.messages.size()];
      batch.push_back({arrival, &message, forges(random), message.signature});
      if (batch.back().is_forged) batch.back().signature.back() ^= 1;
    }
    const std::vector<convoy_status> results = verify(traffic, batch);
    const double answered = now();
    for (std::size_t i = 0; i < batch.size(); ++i) record(score, batch[i], results[i], answered);
  }

  score.seconds = std::max(now(), load.seconds);
  for (auto& [route, count] : score.routes) count = verified_on(route) - count;
  return score;
}

}  // namespace roadside
