// OpenSSL's dispatch tables: reading the default provider's, and building ours to match.
#pragma once

#include <openssl/core.h>
#include <openssl/core_dispatch.h>
#include <openssl/params.h>

#include <array>
#include <cstddef>
#include <utility>

#include "core/base/errors.h"
#include "provider/newer_functions.h"

namespace convoy::provider {

// A place in a dispatch table, with the type of function that belongs there.
template <int kNumber, class Signature>
struct Slot {
  static constexpr int kId = kNumber;
  using Function = Signature;

  static OSSL_DISPATCH filled_by(Function* function) { return {kId, reinterpret_cast<void (*)()>(function)}; }

  // Null if the table has none.
  static Function* in(const OSSL_DISPATCH* table) {
    while (table->function_id != 0 && table->function_id != kId) ++table;
    return reinterpret_cast<Function*>(table->function);
  }
};

// CONVOY_SLOT(KEYMGMT_HAS, keymgmt_has)
#define CONVOY_SLOT(ID, name) ::convoy::provider::Slot<OSSL_FUNC_##ID, OSSL_FUNC_##name##_fn>

// One algorithm's functions in the default provider.
class Functions {
 public:
  explicit Functions(const OSSL_DISPATCH* table) {
    for (; table->function_id != 0; ++table) {
      if (static_cast<std::size_t>(table->function_id) < by_id_.size()) by_id_[table->function_id] = table->function;
    }
  }

  // Null if the default provider has none.
  template <class S>
  typename S::Function* get() const {
    return reinterpret_cast<typename S::Function*>(by_id_[S::kId]);
  }

  // An entry that is the default provider's own, for a function that is given no object of ours.
  template <class S>
  OSSL_DISPATCH borrow() const {
    return S::filled_by(get<S>());
  }

 private:
  std::array<void (*)(), 64> by_id_{};
};

// An object of the default provider's, which this does not own, and the functions that work on it.
class Forwarder {
 public:
  Forwarder(const Functions& functions, void* inner) : functions_(&functions), inner_(inner) {}

  const Functions& functions() const { return *functions_; }
  void* inner() const { return inner_; }

  template <class S, class... Arguments>
  auto forward(Arguments... arguments) const {
    return functions_->get<S>()(inner_, arguments...);
  }

 protected:
  void* release() { return std::exchange(inner_, nullptr); }

 private:
  const Functions* functions_;
  void* inner_;
};

// The same, owning the object. FreeSlot frees it.
template <class FreeSlot>
class Wrapper : public Forwarder {
 public:
  using Forwarder::Forwarder;
  Wrapper(Wrapper&& other) noexcept : Forwarder(other.functions(), other.release()) {}
  ~Wrapper() {
    if (inner()) forward<FreeSlot>();
  }
};

// An entry whose first argument is an Object, and which passes the call on unchanged.
template <class S, class Object>
OSSL_DISPATCH forwarded() {
  return S::filled_by([](auto object, auto... arguments) {
    return static_cast<const Object*>(object)->template forward<S>(arguments...);
  });
}

// An entry whose first argument is an Object, and which calls one of its methods.
template <class S, class Object, auto kMethod>
OSSL_DISPATCH method() {
  return S::filled_by([](void* object, auto... arguments) {
    return guarded([&] { return (static_cast<Object*>(object)->*kMethod)(arguments...); });
  });
}

// The callback whose argument is the address of a function object like this one.
template <class Receive>
OSSL_CALLBACK* as_callback(const Receive& /*like*/) {
  return [](const OSSL_PARAM* parameters, void* receive) { return (*static_cast<Receive*>(receive))(parameters); };
}

// An entry that frees an Object.
template <class S, class Object>
OSSL_DISPATCH deleting() {
  return S::filled_by([](void* object) { delete static_cast<Object*>(object); });
}

}  // namespace convoy::provider
