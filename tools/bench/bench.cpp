// The list of benchmarks. A new one needs a line here.
#include "tools/bench/bench.h"

#include <algorithm>
#include <cstdlib>

#include "core/p256/cpu/frequent_keys.h"
#include "core/rsa/key.h"
#include "provider/runtime/backends.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

struct Benchmark {
  std::string name;
  std::string item;  // The plot's heading, so it must make sense alone.
  std::function<void(Session&)> run;
};

std::vector<Benchmark> benchmarks() {
  std::vector<Benchmark> all;
  const auto add = [&](const std::string& name, const std::string& item, auto run, auto... arguments) {
    all.push_back({name, item, [=](Session& session) { run(session, arguments...); }});
  };
  using enum EcdsaWork::Caller;
  add("ecdsa-new-keys", "P-256: importing a new key and verifying once", bench_ecdsa, EcdsaWork{kPoint});
  add("ecdsa-repeated-keys", "P-256: verifying under 64 frequent keys", bench_ecdsa, EcdsaWork{kContext, 64});
  add("p256-fresh-context-1-key", "P-256: a whole EVP_DigestVerify, one key", bench_ecdsa, EcdsaWork{kKey, 1});
  add("p256-fresh-context-1000-keys", "P-256: a whole EVP_DigestVerify, 1,000 keys", bench_ecdsa,
      EcdsaWork{kKey, 1000});
  add("p256-imported-keys", "P-256: verifying under a new key", bench_ecdsa, EcdsaWork{kContext});
  add("p256-vanishing-keys", "P-256: keys that leave once they have earned a table", bench_ecdsa,
      EcdsaWork{.caller = kContext, .uses = p256::kUsesThatEarnATable});
  add("p256-forgeries", "P-256: refusing forgeries under 64 keys", bench_ecdsa,
      EcdsaWork{.caller = kContext, .keys = 64, .is_forged = true});
  add("ecdsa-sign", "P-256: signing a digest", bench_ecdsa_signing, false);
  add("ecdsa-sign-fresh-context", "P-256: a whole EVP_DigestSign", bench_ecdsa_signing, true);
  for (const std::size_t bits : rsa::kRsaClassBits) {
    add(formatted("rsa%zu-private", bits), formatted("RSA-%zu: signing, without padding", bits), bench_rsa,
        rsa::RsaKind::kPrivate, bits);
    add(formatted("rsa%zu-public", bits), formatted("RSA-%zu: encrypting, without padding", bits), bench_rsa,
        rsa::RsaKind::kPublic, bits);
  }
  const std::string sealing = ": sealing 80 bytes under a new key";
  add("estate-tweaes-128", "ESTATE TweAES" + sealing, bench_estate, CONVOY_ESTATE_TWEAES_128);
  add("sestate-tweaes-128-6", "sESTATE" + sealing, bench_estate, CONVOY_SESTATE_TWEAES_128_6);
  add("estate-twegift-128", "ESTATE TweGIFT" + sealing, bench_estate, CONVOY_ESTATE_TWEGIFT_128);
  const auto stage = [](const char* verb) {
    return formatted("Rapid Authentication: %s 32 fields of 512 bytes", verb);
  };
  add("rapid-auth-offline", stage("preparing for"), bench_rapid_auth, RapidStage::kOffline);
  add("rapid-auth-online", stage("signing"), bench_rapid_auth, RapidStage::kOnline);
  add("rapid-auth-verify", stage("verifying"), bench_rapid_auth, RapidStage::kVerify);
  add("handshake-ec", "TLS 1.3: both sides of a handshake, P-256 certificate", bench_handshake, "EC");
  add("handshake-rsa", "TLS 1.3: both sides of a handshake, RSA-2048 certificate", bench_handshake, "RSA");
  return all;
}

// The library does not load OpenCL unless it is named, so this names it as the owner of such a card would.
void name_opencl_if_only_that_has_a_gpu() {
  const runtime::Settings settings = runtime::read_settings([](const char*) { return nullptr; });
  if (settings.backend != runtime::Backend::kAuto || !settings.service.empty()) return;
  const std::vector<gpu::Adapter> gpus = runtime::gpu_adapters(settings.backend);
  if (!gpus.empty() && gpus.front().route == kOpenCl) setenv("CONVOY_BACKEND", "opencl", 1);
}

bool is_selected(const std::string& name, const std::vector<std::string>& filters) {
  const auto selects = [&](const std::string& filter) { return std::ranges::count(operations_matching(filter), name); };
  return filters.empty() || std::ranges::any_of(filters, selects);
}

}  // namespace

std::string describe_operations() {
  std::vector<Cells> cells;
  for (const Benchmark& benchmark : benchmarks()) cells.push_back({benchmark.name, benchmark.item});
  return columns(cells, "ll");
}

std::vector<std::string> operations_matching(const std::string& filter) {
  std::vector<std::string> names;
  for (Benchmark& benchmark : benchmarks()) names.push_back(std::move(benchmark.name));
  if (std::ranges::count(names, filter) > 0) return {filter};
  std::erase_if(names, [&](const std::string& name) { return name.find(filter) == std::string::npos; });
  return names;
}

Report run_benchmarks(const Options& options, const std::function<void(const Report&)>& save) {
  std::vector<Benchmark> selected = benchmarks();
  std::erase_if(selected, [&](const Benchmark& each) { return !is_selected(each.name, options.operations); });
  name_opencl_if_only_that_has_a_gpu();
  Session session(options);
  save(session.report());
  for (std::size_t i = 0; i < selected.size(); ++i) {
    session.begin(selected[i].name, selected[i].item, formatted("[%zu/%zu]", i + 1, selected.size()));
    try {
      selected[i].run(session);
    } catch (const std::exception& problem) {
      session.fail(problem.what());
    }
    session.end();
    save(session.report());
  }
  return session.report();
}

}  // namespace convoy::tools::bench
