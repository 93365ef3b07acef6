#include "test/support/routes.h"

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "core/base/instruction_set.h"
#include "test/support/libraries.h"

namespace convoy::test {
namespace {

std::map<std::string, std::uint64_t> read_counters() {
  static const OSSL_PROVIDER* const provider = OSSL_PROVIDER_load(convoy_library(), "convoy");
  std::map<std::string, std::uint64_t> counters;
  std::vector<OSSL_PARAM> wanted;
  for (const OSSL_PARAM* listed = OSSL_PROVIDER_gettable_params(provider); listed->key; ++listed) {
    if (listed->data_type != OSSL_PARAM_UNSIGNED_INTEGER) continue;
    wanted.push_back(OSSL_PARAM_construct_uint64(listed->key, &counters[listed->key]));
  }
  wanted.push_back(OSSL_PARAM_construct_end());
  if (!OSSL_PROVIDER_get_params(provider, wanted.data())) throw std::runtime_error("cannot read the counters");
  return counters;
}

}  // namespace

std::string route() {
  if (std::getenv("CONVOY_SERVICE")) return "service";
  const char* named = std::getenv("CONVOY_BACKEND");
  const std::string backend = named ? named : "auto";
  return backend == "auto" || backend == "none" ? "cpu" : backend;
}

std::string route(const std::string& operation) {
  if (operation != "ecdsa_sign" || route() == "cpu") return route();
  return best_instruction_set() == InstructionSet::kWords ? "cpu" : "vector";
}

Counted::Counted() : start_(read_counters()) {}

std::uint64_t Counted::operator[](const std::string& name) const { return read_counters().at(name) - start_.at(name); }

testing::AssertionResult Counted::offloaded(const std::string& operation, std::uint64_t calls) const {
  const Counted& grown = *this;
  const bool is_cpu_idle = route(operation) == "cpu" || grown[operation + ".cpu"] == 0;
  if (grown[operation + "." + route(operation)] == calls && is_cpu_idle && grown["device_faults"] == 0) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << calls << " " << operation << " on " << route(operation)
                                     << ", and got" << describe();
}

testing::AssertionResult Counted::on_cpu(const std::string& operation, std::uint64_t calls,
                                         const std::string& reason) const {
  const Counted& grown = *this;
  const bool is_route_idle = route(operation) == "cpu" || grown[operation + "." + route(operation)] == 0;
  if (grown[operation + ".cpu"] == calls && grown["cpu_because." + reason] == calls && is_route_idle) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "expected " << calls << " " << operation << " on the CPU because " << reason
                                     << ", and got" << describe();
}

std::string Counted::describe() const {
  std::string text;
  for (const auto& [name, value] : read_counters()) {
    if (value != start_.at(name)) text += " " + name + "=" + std::to_string(value - start_.at(name));
  }
  return text.empty() ? " nothing" : text;
}

}  // namespace convoy::test
