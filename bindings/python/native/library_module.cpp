// The module convoy._library, which turns tuples into the arrays of Convoy's C API. Each function gives the items'
// statuses as one `bytes`, with a list of their outputs if they have any.
#include <nanobind/nanobind.h>

#include <stdexcept>
#include <vector>

#include "bindings/python/native/inputs.h"
#include "bindings/python/native/openssl_errors.h"
#include "bindings/python/native/unlocked.h"
#include "convoy/convoy.h"

namespace convoy::python {
namespace {

using Statuses = std::vector<convoy_status>;

// Turns the failure of a whole call into an exception.
void check(convoy_status status) {
  const std::string detail = take_openssl_error();
  if (status == CONVOY_BAD_ARGUMENT) throw std::invalid_argument("these options are unknown, or do not go together");
  if (status != CONVOY_OK) throw std::runtime_error(convoy_status_text(status) + detail);
}

// `call` takes the array for the statuses, and may not touch a Python object.
template <class Call>
Statuses run_unlocked(std::size_t count, const Call& call) {
  Statuses statuses(count);
  const Unlocked unlocked;
  check(call(statuses.data()));
  return statuses;
}

nb::bytes to_python(const Statuses& statuses) {
  const std::vector<std::uint8_t> codes(statuses.begin(), statuses.end());
  return nb::bytes(codes.data(), codes.size());
}

nb::bytes p256_verify(const nb::tuple& key_items, const nb::tuple& message_items, const nb::tuple& signature_items,
                      bool is_prehashed, bool is_der) {
  const std::size_t count = key_items.size();
  const Inputs keys("keys", key_items, count), signatures("signatures", signature_items, count);
  Inputs messages("messages", message_items, count);
  return to_python(run_unlocked(count, [&](convoy_status* results) {
    if (!is_prehashed) messages.replace_with_digests(fetch_hash("SHA256").get());
    std::vector<convoy_p256_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {messages[i].data(),   messages[i].size(), signatures[i].data(),
                  signatures[i].size(), keys[i].data(),     keys[i].size()};
    }
    return convoy_p256_verify(is_der ? CONVOY_SIGNATURE_DER : CONVOY_SIGNATURE_RAW, items.data(), count, results);
  }));
}

// Reads a convoy._rsa.Scheme, which must outlive the result.
convoy_rsa_scheme scheme_of(const nb::tuple& fields) {
  const auto hash_at = [&](std::size_t index) -> const char* {
    if (item_at(fields, index).is_none()) return nullptr;
    const auto* name = nb::cast<const char*>(item_at(fields, index));
    fetch_hash(name);  // The library would not say which is unknown.
    return name;
  };
  const auto label = nb::cast<nb::bytes>(item_at(fields, 4));
  return {.padding = static_cast<convoy_rsa_padding>(nb::cast<int>(item_at(fields, 0))),
          .digest = hash_at(1),
          .mgf1_digest = hash_at(2),
          .salt_size = nb::cast<int>(item_at(fields, 3)),
          .label = static_cast<const std::uint8_t*>(label.data()),
          .label_size = label.size()};
}

// Each is a capsule from convoy._openssl, or None if it could not be parsed.
std::vector<EVP_PKEY*> rsa_keys_of(const nb::tuple& items) {
  std::vector<EVP_PKEY*> keys;
  for (const nb::handle item : items) {
    keys.push_back(item.is_none() ? nullptr : static_cast<EVP_PKEY*>(nb::cast<nb::capsule>(item).data("EVP_PKEY")));
  }
  return keys;
}

// The library calls a null key a bad argument.
void blame_missing_keys(Statuses& statuses, const std::vector<EVP_PKEY*>& keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i]) statuses[i] = CONVOY_BAD_KEY;
  }
}

nb::bytes rsa_verify(const nb::tuple& fields, const nb::tuple& key_items, const nb::tuple& message_items,
                     const nb::tuple& signature_items, bool is_prehashed) {
  const convoy_rsa_scheme scheme = scheme_of(fields);
  const std::vector<EVP_PKEY*> keys = rsa_keys_of(key_items);
  const std::size_t count = keys.size();
  Inputs messages("messages", message_items, count);
  const Inputs signatures("signatures", signature_items, count);
  Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    if (!is_prehashed) messages.replace_with_digests(fetch_hash(scheme.digest).get());
    std::vector<convoy_rsa_verify_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {keys[i], messages[i].data(), messages[i].size(), signatures[i].data(), signatures[i].size()};
    }
    return convoy_rsa_verify(&scheme, items.data(), count, results);
  });
  blame_missing_keys(statuses, keys);
  return to_python(statuses);
}

// Signs, encrypts or decrypts.
template <auto function>
nb::tuple rsa_transform(const nb::tuple& fields, const nb::tuple& key_items, const char* input_name,
                        const nb::tuple& input_items, bool needs_hashing) {
  const convoy_rsa_scheme scheme = scheme_of(fields);
  const std::vector<EVP_PKEY*> keys = rsa_keys_of(key_items);
  const std::size_t count = keys.size();
  Inputs inputs(input_name, input_items, count);
  std::vector<SecretVector<std::uint8_t>> room(count);
  std::vector<convoy_rsa_item> items(count);
  Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    if (needs_hashing) inputs.replace_with_digests(fetch_hash(scheme.digest).get());
    for (std::size_t i = 0; i < count; ++i) {
      room[i].resize(keys[i] ? EVP_PKEY_get_size(keys[i]) : 0);
      items[i] = {keys[i], inputs[i].data(), inputs[i].size(), room[i].data(), room[i].size()};
    }
    return function(&scheme, items.data(), count, results);
  });
  blame_missing_keys(statuses, keys);
  nb::list outputs;
  for (const convoy_rsa_item& item : items) outputs.append(nb::bytes(item.output, item.output_size));
  return nb::make_tuple(to_python(statuses), outputs);
}

// The C API takes these sizes on trust.
convoy_status check_estate_sizes(Bytes key, Bytes nonce, Bytes input, bool is_sealed) {
  if (key.size() != CONVOY_ESTATE_KEY_SIZE) return CONVOY_BAD_KEY;
  if (nonce.size() != CONVOY_ESTATE_NONCE_SIZE) return CONVOY_BAD_ARGUMENT;
  return is_sealed && input.size() < CONVOY_ESTATE_TAG_SIZE ? CONVOY_MALFORMED : CONVOY_OK;
}

// Appends a new `bytes` and gives its memory, which is ours to fill until Python code sees it.
std::uint8_t* append_unfilled(nb::list& outputs, std::size_t size) {
  const nb::object output = nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!output.is_valid()) throw nb::python_error();
  outputs.append(output);
  return reinterpret_cast<std::uint8_t*>(PyBytes_AS_STRING(output.ptr()));
}

// A sealed message is the ciphertext and then the tag.
template <bool is_opening>
nb::tuple estate(int variant, const nb::tuple& key_items, const nb::tuple& nonce_items, const nb::tuple& input_items,
                 const nb::tuple& aad_items) {
  const std::size_t count = key_items.size();
  const Inputs keys("keys", key_items, count), nonces("nonces", nonce_items, count),
      inputs(is_opening ? "sealed" : "messages", input_items, count), aads("aad", aad_items, count);
  Statuses sizes(count);
  std::vector<convoy_estate_message> items(count);  // The library skips one that is left null.
  nb::list outputs;
  for (std::size_t i = 0; i < count; ++i) {
    sizes[i] = check_estate_sizes(keys[i], nonces[i], inputs[i], is_opening);
    if (sizes[i] != CONVOY_OK) {
      outputs.append(nb::none());
      continue;
    }
    const std::size_t size = inputs[i].size() - (is_opening ? CONVOY_ESTATE_TAG_SIZE : 0);
    std::uint8_t* output = append_unfilled(outputs, size + (is_opening ? 0 : CONVOY_ESTATE_TAG_SIZE));
    std::uint8_t* tag = (is_opening ? const_cast<std::uint8_t*>(inputs[i].data()) : output) + size;
    items[i] = {keys[i].data(), nonces[i].data(), aads[i].data(), aads[i].size(), inputs[i].data(), output, size, tag};
  }
  Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    const auto function = is_opening ? convoy_estate_open : convoy_estate_seal;
    return function(static_cast<convoy_estate_variant>(variant), items.data(), count, results);
  });
  for (std::size_t i = 0; i < count; ++i) {
    if (sizes[i] != CONVOY_OK) statuses[i] = sizes[i];
  }
  return nb::make_tuple(to_python(statuses), outputs);
}

nb::dict counters() {
  nb::dict values;
  for (std::size_t i = 0; const char* name = convoy_counter_name(i); ++i) {
    std::uint64_t value = 0;
    check(convoy_counter(name, &value));
    values[name] = value;
  }
  return values;
}

}  // namespace
}  // namespace convoy::python

NB_MODULE(_library, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace convoy::python;
  Unlocked::guard_forks_and_exit();

  module.attr("version") = convoy_version();
  module.attr("lacks_highway") = static_cast<bool>(CONVOY_LACKS_HIGHWAY);
  module.def("status_text", [](int status) { return convoy_status_text(static_cast<convoy_status>(status)); });
  module.def("counters", counters);
  module.def("p256_verify", p256_verify);
  module.def("rsa_verify", rsa_verify);
  module.def("rsa_sign", rsa_transform<convoy_rsa_sign>);
  module.def("rsa_encrypt", rsa_transform<convoy_rsa_encrypt>);
  module.def("rsa_decrypt", rsa_transform<convoy_rsa_decrypt>);
  module.def("estate_seal", estate<false>);
  module.def("estate_open", estate<true>);
}
