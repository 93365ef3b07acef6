// OpenSSL's property strings, such as "provider=default,fips=yes", between Convoy and the provider that it stands in
// for.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

namespace convoy::provider {

// The definition for our stand-in of an algorithm that has this one. It never claims `fips`.
std::string definition_for_convoy(std::string_view definition);

// The query to give the default provider, which fetches its digests with it. One that requires Convoy requires it.
std::string query_for_default(std::string_view query);

// The snippet prefers `no` for both of these, and so leaves an algorithm that has them to the default provider. It
// takes two preferences to outweigh ?provider=convoy.
inline constexpr std::string_view kYielding = ",convoy.rsa_keygen=yes,convoy.rsa_import=yes";

// Whether a library context's default properties make OpenSSL pick our algorithms before the default provider's.
// Thread-safe.
class Preference {
 public:
  // Takes them in the form in which OpenSSL reports them.
  void set_default_properties(std::string_view query) noexcept;

  // Of equals, OpenSSL picks the provider that comes first.
  void set_is_first(bool is_first) { is_first_ = is_first; }

  bool is_for_convoy(bool is_yielding = false) const {
    const int lead = is_yielding ? yielding_lead_ : lead_;
    return lead > 0 || (lead == 0 && is_first_);
  }

  // It changes whenever a fetch may have come to give another answer.
  std::uint64_t fetch_epoch() const { return changes_ + unloads_; }
  void note_load() { ++changes_; }
  // Counted for the whole process, since a library context that is being freed reports these after Convoy has gone.
  static void note_unload() { ++unloads_; }

 private:
  static inline std::atomic<std::uint64_t> unloads_{0};
  std::atomic<std::uint64_t> changes_{0};
  // In clauses that match.
  std::atomic<int> lead_{0};
  std::atomic<int> yielding_lead_{0};
  std::atomic<bool> is_first_{false};
};

}  // namespace convoy::provider
