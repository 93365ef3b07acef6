// Prints the CPU time that each item of an array costs the host, when a GPU of an H100's size answers at once. It is
// the real batch API, engine, packing and checking. The driver's calls and the copies to and from the card are left
// out.
//
//   build/test/bench/batch_cost [PART_OF_A_NAME]
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>

#include "convoy/convoy.h"
#include "core/base/owned.h"
#include "gpu/cuda/cuda.h"
#include "gpu/gpu_device.h"
#include "provider/runtime/backends.h"
#include "test/bench/instant_runner.h"

namespace convoy::test {
namespace {

constexpr std::size_t kMultiprocessors = 132;
constexpr int kRounds = 7;

// Totals over all streams.
std::atomic<double> packing_seconds, answering_seconds;
std::atomic<std::size_t> answered;

class MeteredStream final : public engine::Stream {
 public:
  explicit MeteredStream(std::unique_ptr<engine::Stream> stream) : stream_(std::move(stream)) {}

  void prepare(const engine::Workload& workload) override { stream_->prepare(workload); }

  void run(const engine::Workload& workload, std::span<engine::Item> items) override {
    const bool is_self_test = items.size() <= workload.known_answer_count();
    if (is_self_test) return stream_->run(workload, items);
    launches_are_real = false;
    seconds_answering = 0;
    const double start = thread_seconds();
    stream_->run(workload, items);
    packing_seconds += thread_seconds() - start - seconds_answering;
    answering_seconds += seconds_answering;
    answered += items.size();
    launches_are_real = true;
  }

 private:
  std::unique_ptr<engine::Stream> stream_;
};

class MeteredDevice final : public engine::Device {
 public:
  explicit MeteredDevice(gpu::Adapter adapter) : device_(std::move(adapter)) {}

  Traits traits() const override { return device_.traits(); }
  std::size_t capacity(const engine::Workload& workload) const override { return device_.capacity(workload); }
  std::vector<std::unique_ptr<engine::Stream>> open() override {
    std::vector<std::unique_ptr<engine::Stream>> streams = device_.open();
    for (auto& stream : streams) stream = std::make_unique<MeteredStream>(std::move(stream));
    return streams;
  }

 private:
  gpu::GpuDevice device_;
};

std::vector<std::uint8_t> random_bytes(std::size_t size) {
  std::vector<std::uint8_t> bytes(size);
  std::mt19937_64 random;
  for (std::size_t i = 0; i + 8 <= size; i += 8) {
    const std::uint64_t word = random() & ~std::uint64_t{0x80};  // So that an RSA input is below the modulus.
    std::memcpy(&bytes[i], &word, sizeof word);
  }
  return bytes;
}

// Prints the least that any round took, and fails unless the device answered every item of every round.
void measure(const char* name, std::size_t count, const std::function<void(convoy_status*)>& call) {
  std::vector<convoy_status> statuses(count);
  double streams = engine::kForever, callers = engine::kForever;
  for (int round = 0; round < kRounds; ++round) {
    packing_seconds = answering_seconds = 0;
    answered = 0;
    const std::clock_t start = std::clock();
    call(statuses.data());
    const double all = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC - answering_seconds;
    if (answered != count || std::ranges::count(statuses, CONVOY_OK) != std::ssize(statuses)) {
      std::printf("%s: the device answered only %zu of %zu items\n", name, answered.load(), count);
      std::exit(EXIT_FAILURE);
    }
    streams = std::min<double>(streams, packing_seconds);
    callers = std::min(callers, all - packing_seconds);
  }
  const double scale = 1e9 / static_cast<double>(count);
  std::printf("%-24s%6.0f ns in the device's threads%6.0f ns elsewhere\n", name, scale * streams, scale * callers);
}

// The device does not look at signatures, but only points on the curve earn tables. So `keys` are real, unless 0.
void measure_p256(const char* name, std::size_t keys) {
  constexpr std::size_t kCount = 1 << 20, kPointSize = 65, kItemSize = 32 + 64 + kPointSize;
  std::vector<std::uint8_t> bytes = random_bytes(kCount * kItemSize);
  const Owned<EC_GROUP> curve(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1));
  const Owned<EC_POINT> point(EC_POINT_dup(EC_GROUP_get0_generator(curve.get()), curve.get()));
  std::vector<convoy_p256_item> items(kCount);
  for (std::size_t i = 0; i < kCount; ++i) {
    std::uint8_t *own = &bytes[i * kItemSize], *key = own + kItemSize - kPointSize;
    key[0] = POINT_CONVERSION_UNCOMPRESSED;
    if (i < keys) {
      EC_POINT_dbl(curve.get(), point.get(), point.get(), nullptr);
      EC_POINT_point2oct(curve.get(), point.get(), POINT_CONVERSION_UNCOMPRESSED, key, kPointSize, nullptr);
    }
    items[i] = {own, 32, own + 32, 64, keys > 0 && i >= keys ? items[i - keys].public_key : key, kPointSize};
  }
  measure(name, kCount, [&](auto* out) { convoy_p256_verify(CONVOY_SIGNATURE_RAW, items.data(), kCount, out); });
}

void measure_rsa(const char* name, decltype(&convoy_rsa_sign) function) {
  constexpr std::size_t kCount = 1 << 17, kSize = 256;
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", 8 * kSize));
  std::vector<std::uint8_t> inputs = random_bytes(kCount * kSize), outputs(inputs.size());
  std::vector<convoy_rsa_item> items(kCount);
  for (std::size_t i = 0; i < kCount; ++i)
    items[i] = {key.get(), &inputs[i * kSize], kSize, &outputs[i * kSize], kSize};
  const convoy_rsa_scheme scheme = {CONVOY_RSA_NO_PADDING};
  measure(name, kCount, [&](auto* out) { function(&scheme, items.data(), kCount, out); });
}

void measure_estate(const char* name) {
  constexpr std::size_t kCount = 1 << 20, kSize = 80;
  std::vector<std::uint8_t> inputs = random_bytes(kCount * (32 + kSize)), outputs(kCount * (16 + kSize));
  std::vector<convoy_estate_message> messages(kCount);
  for (std::size_t i = 0; i < kCount; ++i) {
    std::uint8_t *in = &inputs[i * (32 + kSize)], *out = &outputs[i * (16 + kSize)];
    messages[i] = {in, in + 16, nullptr, 0, in + 32, out + 16, kSize, out};
  }
  measure(name, kCount, [&](auto* out) { convoy_estate_seal(CONVOY_ESTATE_TWEAES_128, messages.data(), kCount, out); });
}

}  // namespace

engine::Finder metered_finder(const runtime::Settings& settings) asm("__wrap_" FINDER_FOR);

engine::Finder metered_finder(const runtime::Settings& /*settings*/) {
  return [] {
    gpu::Adapter emulator = gpu::cuda_adapters().at(0);
    emulator.compute_units = kMultiprocessors;
    std::vector<std::unique_ptr<engine::Device>> devices;
    devices.push_back(std::make_unique<MeteredDevice>(answering_at_once(emulator)));
    return devices;
  };
}

}  // namespace convoy::test

int main(int count, char** words) {
  using namespace convoy::test;
  // The emulator runs the self-tests, so they must not meet a generator's table that was never really built.
  for (const auto& [name, value] : {std::pair{"CONVOY_BACKEND", "cuda"},
                                    {"CONVOY_CROSSOVER", "1"},
                                    {"CONVOY_DEADLINE_MS", "600000"},
                                    {"CONVOY_TUNE_LAUNCH_MS", "600000"},
                                    {"CONVOY_TUNE_P256_WIDEN_AFTER", "1000000000"}}) {
    setenv(name, value, 1);
  }
  const auto run = [&](const char* name, const auto& measure_one, auto... arguments) {
    if (count < 2 || std::strstr(name, words[1])) measure_one(name, arguments...);
  };
  run("ecdsa-new-keys", measure_p256, 0U);
  run("ecdsa-repeated-keys", measure_p256, 64U);
  run("rsa2048-private", measure_rsa, convoy_rsa_sign);
  run("rsa2048-public", measure_rsa, convoy_rsa_encrypt);
  run("estate-tweaes-128", measure_estate);
}
