// The algorithms that Convoy offers.
#pragma once

#include <openssl/core.h>

#include <atomic>
#include <list>
#include <span>
#include <string_view>
#include <vector>

#include "provider/instance.h"

namespace convoy::provider {

// Builds one operation's list of algorithms. Lists are made once and serve every library context, since the default
// provider's functions are the same in all of them.
class AlgorithmList {
 public:
  AlgorithmList(Instance& instance, int operation) : instance_(&instance), operation_(operation) {}

  // Stands in for the default provider's algorithm of this name, under all its names, if this OpenSSL has it.
  // `Algorithm::entries()` gives our functions, and may use `default_functions<Algorithm>()`.
  template <class Algorithm>
  void stand_in(std::string_view name);

  // Adds an algorithm of our own. The table ends with a null entry, and outlives the process's last call.
  void add(const char* names, const OSSL_DISPATCH* table, const char* description) {
    algorithms_.push_back({names, "provider=convoy", table, description});
  }

  const OSSL_ALGORITHM* finish() {
    instance_ = nullptr;
    algorithms_.push_back({});
    return algorithms_.data();
  }

 private:
  Instance* instance_;
  int operation_;
  std::list<Functions> theirs_;
  std::list<std::vector<OSSL_DISPATCH>> ours_;
  std::vector<OSSL_ALGORITHM> algorithms_;
};

template <class Algorithm>
inline std::atomic<const Functions*> default_functions_of{nullptr};

// The default provider's functions for an algorithm that we stand in for.
template <class Algorithm>
const Functions& default_functions() {
  return *default_functions_of<Algorithm>.load(std::memory_order_acquire);
}

template <class Algorithm>
void AlgorithmList::stand_in(std::string_view name) {
  const OSSL_ALGORITHM* theirs = instance_->default_algorithm(operation_, name);
  if (!theirs) return;
  default_functions_of<Algorithm> = &theirs_.emplace_back(theirs->implementation);
  const auto& table = ours_.emplace_back(matching(theirs_.back(), Algorithm::entries()));
  add(theirs->algorithm_names, table.data(), theirs->algorithm_description);
}

// Null for an operation that Convoy has no part in.
const OSSL_ALGORITHM* algorithms_for(Instance& instance, int operation);

}  // namespace convoy::provider
