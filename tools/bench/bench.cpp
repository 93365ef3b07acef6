// The list of benchmarks. A new one needs a line here.
#include "tools/bench/bench.h"

#include <algorithm>

#include "cpu/p256/frequent_keys.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"
#include "workloads/rsa/key.h"

namespace convoy::tools::bench {
namespace {

struct Benchmark {
  std::string name;
  std::function<void(Session&)> run;
};

std::vector<Benchmark> benchmarks() {
  std::vector<Benchmark> all;
  const auto add = [&](const std::string& name, auto run, auto... arguments) {
    all.push_back({name, [=](Session& session) { run(session, arguments...); }});
  };
  using enum EcdsaWork::Caller;
  add("ecdsa-new-keys", bench_ecdsa, EcdsaWork{kPoint});
  add("ecdsa-repeated-keys", bench_ecdsa, EcdsaWork{kContext, 64});
  add("p256-fresh-context-1-key", bench_ecdsa, EcdsaWork{kKey, 1});
  add("p256-fresh-context-1000-keys", bench_ecdsa, EcdsaWork{kKey, 1000});
  add("p256-imported-keys", bench_ecdsa, EcdsaWork{kContext});
  add("p256-vanishing-keys", bench_ecdsa, EcdsaWork{.caller = kContext, .uses = cpu::p256::kUsesThatEarnATable});
  add("p256-forgeries", bench_ecdsa, EcdsaWork{.caller = kContext, .keys = 64, .is_forged = true});
  for (const std::size_t bits : workloads::kRsaClassBits) {
    add(formatted("rsa%zu-private", bits), bench_rsa, workloads::RsaKind::kPrivate, bits);
    add(formatted("rsa%zu-public", bits), bench_rsa, workloads::RsaKind::kPublic, bits);
  }
  add("estate-tweaes-128", bench_estate, CONVOY_ESTATE_TWEAES_128);
  add("sestate-tweaes-128-6", bench_estate, CONVOY_SESTATE_TWEAES_128_6);
  add("estate-twegift-128", bench_estate, CONVOY_ESTATE_TWEGIFT_128);
  add("rapid-auth-offline", bench_rapid_auth, RapidStage::kOffline);
  add("rapid-auth-online", bench_rapid_auth, RapidStage::kOnline);
  add("rapid-auth-verify", bench_rapid_auth, RapidStage::kVerify);
  add("handshake-ec", bench_handshake, "EC");
  add("handshake-rsa", bench_handshake, "RSA");
  return all;
}

bool is_selected(const std::string& name, const std::vector<std::string>& filters) {
  const auto selects = [&](const std::string& filter) { return std::ranges::count(operations_matching(filter), name); };
  return filters.empty() || std::ranges::any_of(filters, selects);
}

}  // namespace

std::vector<std::string> operation_names() {
  std::vector<std::string> names;
  for (Benchmark& benchmark : benchmarks()) names.push_back(std::move(benchmark.name));
  return names;
}

std::vector<std::string> operations_matching(const std::string& filter) {
  std::vector<std::string> names = operation_names();
  if (std::ranges::count(names, filter) > 0) return {filter};
  std::erase_if(names, [&](const std::string& name) { return name.find(filter) == std::string::npos; });
  return names;
}

Report run_benchmarks(const Options& options, const std::function<void(const Report&)>& save) {
  std::vector<Benchmark> selected = benchmarks();
  std::erase_if(selected, [&](const Benchmark& each) { return !is_selected(each.name, options.operations); });
  Session session(options);
  save(session.report());
  for (std::size_t i = 0; i < selected.size(); ++i) {
    session.begin(selected[i].name, formatted("[%zu/%zu]", i + 1, selected.size()));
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
