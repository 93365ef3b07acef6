// Convoy's stand-ins for the default provider's algorithms. They go under the same names and have the same functions,
// so that OpenSSL takes the same paths through both.
#pragma once

#include <openssl/core.h>

#include <atomic>
#include <list>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "provider/dispatch.h"
#include "provider/host.h"

namespace convoy::provider {

template <class Algorithm>
inline std::atomic<const Functions*> default_functions_of{nullptr};

// The default provider's functions for an algorithm that we stand in for. They are the same in every library context.
template <class Algorithm>
const Functions& default_functions() {
  return *default_functions_of<Algorithm>.load(std::memory_order_acquire);
}

// The stand-ins for one type of key. They work on each other's objects, so a library context gets all of them or none.
// Never destroyed.
class StandIns {
 public:
  struct StandIn {
    int operation;
    const OSSL_ALGORITHM& original;
    Functions theirs;
    std::vector<OSSL_DISPATCH> ours;
    std::string properties;

    OSSL_ALGORITHM listed() const {
      return {original.algorithm_names, properties.c_str(), ours.data(), original.algorithm_description};
    }
  };

  // `Algorithm::entries()` gives our functions, and may use `default_functions<Algorithm>()`. Of two for one slot, the
  // first counts. A null one says that we need none there. Only the default provider's slots are filled, and those of
  // `Algorithm::additions()` if there is one. Takes null, for an algorithm that this OpenSSL lacks.
  template <class Algorithm>
  void add(int operation, const OSSL_ALGORITHM* original, std::string_view more_properties = "") {
    if (!original) return;
    StandIn& added = start(operation, *original, more_properties);
    default_functions_of<Algorithm> = &added.theirs;
    if constexpr (requires { Algorithm::additions(); }) added.ours = Algorithm::additions();
    fill(added, Algorithm::entries());
  }

  // For several algorithms of one kind. A function is not told which algorithm it was called for, so each needs an
  // instance of its own, of which there are `kRoom`.
  template <template <std::size_t> class Algorithm, std::size_t kRoom>
  void add_each(int operation, std::vector<const OSSL_ALGORITHM*> originals) {
    if (originals.size() > kRoom) is_complete_ = false;
    originals.resize(kRoom);
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      (add<Algorithm<kIndex>>(operation, originals[kIndex]), ...);
    }
    (std::make_index_sequence<kRoom>());
  }

  const std::list<StandIn>& all() const { return all_; }

  // False if the default provider has something that we cannot forward, as a later OpenSSL's may.
  bool is_complete() const { return is_complete_; }

 private:
  StandIn& start(int operation, const OSSL_ALGORITHM& original, std::string_view more_properties);
  void fill(StandIn& stand_in, std::span<const OSSL_DISPATCH> entries);

  std::list<StandIn> all_;
  bool is_complete_ = true;
};

}  // namespace convoy::provider
