// The module convoy._library, which turns tuples into the arrays of Convoy's C API. Each function gives a tuple of the
// items' values, and their statuses as one `bytes`.
#include <nanobind/nanobind.h>

#include <array>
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

nb::object made(PyObject* object) { return object ? nb::steal(object) : throw nb::python_error(); }

// The memory of a new `bytes` is ours to fill until Python code sees it.
nb::object unfilled(std::size_t size) {
  return made(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
}
std::uint8_t* memory_of(nb::handle bytes) { return reinterpret_cast<std::uint8_t*>(PyBytes_AsString(bytes.ptr())); }

// `value_of` takes the index of an item that succeeded.
template <class ValueOf>
nb::tuple answer(const Statuses& statuses, nb::handle failure, const ValueOf& value_of) {
  const nb::object values = made(PyTuple_New(static_cast<Py_ssize_t>(statuses.size())));
  const nb::object codes = unfilled(statuses.size());
  std::uint8_t* code = memory_of(codes);
  for (std::size_t i = 0; i < statuses.size(); ++i) {
    code[i] = static_cast<std::uint8_t>(statuses[i]);
    nb::object value = statuses[i] == CONVOY_OK ? nb::object(value_of(i)) : nb::borrow(failure);
    PyTuple_SetItem(values.ptr(), static_cast<Py_ssize_t>(i), value.release().ptr());
  }
  return nb::make_tuple(values, codes);
}

nb::tuple verdicts(const Statuses& statuses) {
  return answer(statuses, Py_False, [](std::size_t /*index*/) { return nb::borrow(Py_True); });
}

// Needs the interpreter's lock, which keeps a fork from finding it half made.
const EVP_MD* sha256() {
  static const EVP_MD* const hash = fetch_hash("SHA256").release();
  return hash;
}

convoy_signature_format format_of(bool is_der) { return is_der ? CONVOY_SIGNATURE_DER : CONVOY_SIGNATURE_RAW; }

nb::tuple p256_verify(nb::handle key_values, const nb::tuple& message_values, const nb::tuple& signature_values,
                      bool is_prehashed, bool is_der) {
  const Argument given[] = {{"keys", key_values}, {"messages", message_values}, {"signatures", signature_values}};
  const std::size_t count = count_items(given);
  Inputs keys(given[0], count, &Key::point), messages(given[1], count), signatures(given[2], count);
  const EVP_MD* hash = is_prehashed ? nullptr : sha256();
  return verdicts(run_unlocked(count, [&](convoy_status* results) {
    if (hash) messages.replace_with_digests(hash);
    std::vector<convoy_p256_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {messages[i].data(),   messages[i].size(), signatures[i].data(),
                  signatures[i].size(), keys[i].data(),     keys[i].size()};
    }
    return convoy_p256_verify(format_of(is_der), items.data(), count, results);
  }));
}

nb::tuple p256_sign(nb::handle key_values, const nb::tuple& message_values, bool is_prehashed, bool is_der) {
  const Argument given[] = {{"keys", key_values}, {"messages", message_values}};
  const std::size_t count = count_items(given);
  Inputs keys(given[0], count, &Key::scalar), messages(given[1], count);
  const EVP_MD* hash = is_prehashed ? nullptr : sha256();
  std::vector<std::array<std::uint8_t, CONVOY_P256_MOST_DER_BYTES>> room(count);
  std::vector<convoy_p256_sign_item> items(count);
  const Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    if (hash) messages.replace_with_digests(hash);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {messages[i].data(), messages[i].size(), keys[i].data(),
                  keys[i].size(),     room[i].data(),     room[i].size()};
    }
    return convoy_p256_sign(format_of(is_der), items.data(), count, results);
  });
  return answer(statuses, Py_None, [&](std::size_t i) { return nb::bytes(room[i].data(), items[i].signature_size); });
}

// The options of an RSA call, which are checked once and then serve many calls. An empty name is no hash.
class RsaScheme {
 public:
  RsaScheme(int padding, const char* hash_name, const char* mgf1_hash_name, int salt_size)
      : padding_(static_cast<convoy_rsa_padding>(padding)),
        hash_name_(hash_name),
        mgf1_hash_name_(mgf1_hash_name),
        salt_size_(salt_size),
        hash_(*hash_name ? fetch_hash(hash_name) : nullptr) {
    if (*mgf1_hash_name) fetch_hash(mgf1_hash_name);  // The library would not say which is unknown.
  }

  const EVP_MD* hash() const { return hash_.get(); }

  convoy_rsa_scheme with_label(Bytes label) const {
    const auto or_null = [](const std::string& name) { return name.empty() ? nullptr : name.c_str(); };
    return {padding_, or_null(hash_name_), or_null(mgf1_hash_name_), salt_size_, label.data(), label.size()};
  }

 private:
  convoy_rsa_padding padding_;
  std::string hash_name_, mgf1_hash_name_;
  int salt_size_;
  Owned<EVP_MD> hash_;
};

// Null for each that could not be read.
std::vector<EVP_PKEY*> rsa_keys_of(const Argument& argument, std::size_t count) {
  std::vector<EVP_PKEY*> keys(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (const Key* key = as_key(argument[i])) keys[i] = key->rsa.get();
  }
  return keys;
}

// The library calls a null key a bad argument.
void blame_missing_keys(Statuses& statuses, const std::vector<EVP_PKEY*>& keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!keys[i]) statuses[i] = CONVOY_BAD_KEY;
  }
}

nb::tuple rsa_verify(const RsaScheme& options, nb::handle key_values, const nb::tuple& message_values,
                     const nb::tuple& signature_values, bool is_prehashed) {
  const Argument given[] = {{"keys", key_values}, {"messages", message_values}, {"signatures", signature_values}};
  const std::size_t count = count_items(given);
  const std::vector<EVP_PKEY*> keys = rsa_keys_of(given[0], count);
  Inputs messages(given[1], count), signatures(given[2], count);
  const convoy_rsa_scheme scheme = options.with_label({});
  Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    if (!is_prehashed) messages.replace_with_digests(options.hash());
    std::vector<convoy_rsa_verify_item> items(count);
    for (std::size_t i = 0; i < count; ++i) {
      items[i] = {keys[i], messages[i].data(), messages[i].size(), signatures[i].data(), signatures[i].size()};
    }
    return convoy_rsa_verify(&scheme, items.data(), count, results);
  });
  blame_missing_keys(statuses, keys);
  return verdicts(statuses);
}

// Signs, encrypts or decrypts.
template <auto function>
nb::tuple rsa_transform(const RsaScheme& options, const nb::bytes& label, nb::handle key_values, const char* input_name,
                        const nb::tuple& input_values, bool needs_hashing) {
  const Argument given[] = {{"keys", key_values}, {input_name, input_values}};
  const std::size_t count = count_items(given);
  const std::vector<EVP_PKEY*> keys = rsa_keys_of(given[0], count);
  Inputs inputs(given[1], count);
  const convoy_rsa_scheme scheme = options.with_label({static_cast<const std::uint8_t*>(label.data()), label.size()});
  std::vector<SecretBytes> room(count);
  std::vector<convoy_rsa_item> items(count);
  Statuses statuses = run_unlocked(count, [&](convoy_status* results) {
    if (needs_hashing) inputs.replace_with_digests(options.hash());
    for (std::size_t i = 0; i < count; ++i) {
      room[i].resize(keys[i] ? EVP_PKEY_get_size(keys[i]) : 0);
      items[i] = {keys[i], inputs[i].data(), inputs[i].size(), room[i].data(), room[i].size()};
    }
    return function(&scheme, items.data(), count, results);
  });
  blame_missing_keys(statuses, keys);
  return answer(statuses, Py_None, [&](std::size_t i) { return nb::bytes(items[i].output, items[i].output_size); });
}

// The C API takes these sizes on trust.
convoy_status check_estate_sizes(Bytes key, Bytes nonce, Bytes input, bool is_sealed) {
  if (key.size() != CONVOY_ESTATE_KEY_SIZE) return CONVOY_BAD_KEY;
  if (nonce.size() != CONVOY_ESTATE_NONCE_SIZE) return CONVOY_BAD_ARGUMENT;
  return is_sealed && input.size() < CONVOY_ESTATE_TAG_SIZE ? CONVOY_MALFORMED : CONVOY_OK;
}

// A sealed message is the ciphertext and then the tag.
template <bool is_opening>
nb::tuple estate(int variant, nb::handle key_values, const nb::tuple& nonce_values, const nb::tuple& input_values,
                 nb::handle aad_values) {
  const Argument given[] = {{"keys", key_values},
                            {"nonces", nonce_values},
                            {is_opening ? "sealed" : "messages", input_values},
                            {"aad", aad_values}};
  const std::size_t count = count_items(given);
  const Inputs keys(given[0], count), nonces(given[1], count), inputs(given[2], count), aads(given[3], count);
  Statuses sizes(count);
  std::vector<convoy_estate_message> items(count);  // The library skips one that is left null.
  std::vector<nb::object> outputs(count);
  for (std::size_t i = 0; i < count; ++i) {
    sizes[i] = check_estate_sizes(keys[i], nonces[i], inputs[i], is_opening);
    if (sizes[i] != CONVOY_OK) continue;
    const std::size_t size = inputs[i].size() - (is_opening ? CONVOY_ESTATE_TAG_SIZE : 0);
    outputs[i] = unfilled(size + (is_opening ? 0 : CONVOY_ESTATE_TAG_SIZE));
    std::uint8_t* output = memory_of(outputs[i]);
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
  return answer(statuses, Py_None, [&](std::size_t i) { return std::move(outputs[i]); });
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
  nb::class_<RsaScheme>(module, "RsaScheme").def(nb::init<int, const char*, const char*, int>());
  module.def("status_text", [](int status) { return convoy_status_text(static_cast<convoy_status>(status)); });
  module.def("counters", counters);
  module.def("p256_sign", p256_sign);
  module.def("p256_verify", p256_verify);
  module.def("rsa_verify", rsa_verify);
  module.def("rsa_sign", rsa_transform<convoy_rsa_sign>);
  module.def("rsa_encrypt", rsa_transform<convoy_rsa_encrypt>);
  module.def("rsa_decrypt", rsa_transform<convoy_rsa_decrypt>);
  module.def("estate_seal", estate<false>);
  module.def("estate_open", estate<true>);
}
