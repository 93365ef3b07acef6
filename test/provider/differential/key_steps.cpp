// Calls that make, change, compare, copy, print, encode and free keys.
#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/encoder.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include "test/provider/differential/world.h"

namespace convoy::test {
namespace {

Data contents(BIO* memory) {
  char* start = nullptr;
  const long size = BIO_get_mem_data(memory, &start);
  return {start, start + size};
}

int some_part(World& world) {
  return world.one_of(
      {EVP_PKEY_KEYPAIR, EVP_PKEY_KEYPAIR, EVP_PKEY_PUBLIC_KEY, EVP_PKEY_PUBLIC_KEY, EVP_PKEY_KEY_PARAMETERS});
}

// Any set of the four parts of a key but the empty one, on which OpenSSL's own encoder crashes.
int some_selection(World& world) {
  const auto bits = static_cast<int>(1 + world.below(15));
  return (bits & 7) | (bits > 7 ? OSSL_KEYMGMT_SELECT_OTHER_PARAMETERS : 0);
}

void generate_rsa_key(World& world) {
  const char* type = world.one_of({"RSA", "RSA", "RSA-PSS"});
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY_keygen_init(context.get());
  const bool has_three_primes = world.below(8) == 0;
  EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), has_three_primes ? 1024 : 768);
  if (has_three_primes) EVP_PKEY_CTX_set_rsa_keygen_primes(context.get(), 3);
  if (world.below(2) == 0)
    EVP_PKEY_CTX_set_rsa_pss_keygen_md_name(context.get(), world.one_of({"SHA1", "SHA256"}), nullptr);
  if (world.below(2) == 0) EVP_PKEY_CTX_set_rsa_pss_keygen_saltlen(context.get(), world.one_of({0, 20, 32}));
  EVP_PKEY* key = nullptr;
  EVP_PKEY_generate(context.get(), &key);
  world.keep(std::string("generate ") + type, key);
}

void generate_from_template(World& world) {
  EVP_PKEY* model = world.some_key();
  EVP_PKEY* key = nullptr;
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, model, nullptr));
  if (EVP_PKEY_is_a(model, "EC") && EVP_PKEY_keygen_init(context.get()) == 1) EVP_PKEY_generate(context.get(), &key);
  world.keep("generate from template", key, world.is_last_pinned());
}

Data encoding(EVP_PKEY* key, int selection, const char* format, const char* structure, const char* cipher = nullptr) {
  OSSL_ENCODER_CTX* encoder = OSSL_ENCODER_CTX_new_for_pkey(key, selection, format, structure, nullptr);
  if (cipher) OSSL_ENCODER_CTX_set_cipher(encoder, cipher, nullptr);
  OSSL_ENCODER_CTX_set_passphrase(encoder, reinterpret_cast<const unsigned char*>("secret"), 6);
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  const int result = OSSL_ENCODER_to_bio(encoder, out.get());
  OSSL_ENCODER_CTX_free(encoder);
  return result == 1 ? contents(out.get()) : Data();
}

void encode(World& world) {
  EVP_PKEY* key = world.some_key();
  const int selection = some_selection(world);
  const char* format =
      world.one_of({"PEM", "PEM", "DER", "DER", "TEXT", "blob", lacks_rsa_secret(key) ? "DER" : "MSBLOB"});
  const char* structure = world.one_of<const char*>(
      {nullptr, nullptr, "PrivateKeyInfo", "EncryptedPrivateKeyInfo", "SubjectPublicKeyInfo", "type-specific"});
  const char* cipher = world.below(8) == 0 ? "AES-128-CBC" : nullptr;
  const Data bytes = encoding(key, selection, format, structure, cipher);
  report("encode " + std::to_string(selection) + " " + format + " " + (structure ? structure : "-"), !bytes.empty(),
         bytes);
}

EVP_PKEY* decoded(EVP_PKEY* original, int selection) {
  const Data text = encoding(original, selection, "PEM", nullptr);
  EVP_PKEY* key = nullptr;
  OSSL_DECODER_CTX* decoder = OSSL_DECODER_CTX_new_for_pkey(&key, "PEM", nullptr, nullptr, 0, nullptr, nullptr);
  const unsigned char* start = text.data();
  std::size_t size = text.size();
  if (size != 0) OSSL_DECODER_from_data(decoder, &start, &size);
  OSSL_DECODER_CTX_free(decoder);
  return key;
}

void decode(World& world) {
  EVP_PKEY* original = world.some_key();
  world.keep("decode", decoded(original, some_part(world)));
}

// What is asked for need not be what was written.
void decode_der(World& world) {
  const std::initializer_list<const char*> structures = {nullptr, "PrivateKeyInfo", "SubjectPublicKeyInfo",
                                                         "type-specific"};
  EVP_PKEY* original = world.some_key();
  const int part = some_part(world);
  const char* written = world.one_of(structures);
  const Data der = encoding(original, part, "DER", written);
  const char* structure = world.below(2) == 0 ? written : world.one_of(structures);
  const char* type = world.one_of<const char*>({nullptr, nullptr, "EC", "RSA"});
  const int selection = world.one_of({0, part, some_part(world)});
  EVP_PKEY* made = nullptr;
  OSSL_DECODER_CTX* decoder = OSSL_DECODER_CTX_new_for_pkey(&made, "DER", structure, type, selection, nullptr, nullptr);
  const unsigned char* start = der.data();
  std::size_t size = der.size();
  if (size != 0) OSSL_DECODER_from_data(decoder, &start, &size);
  OSSL_DECODER_CTX_free(decoder);
  const Owned<EVP_PKEY> key(made);
  report(std::string("decode DER as ") + (key ? EVP_PKEY_get0_type_name(made) : "nothing"), static_cast<int>(size),
         key ? encoding(made, part, "DER", nullptr) : Data());
}

void import(World& world) {
  EVP_PKEY* original = world.some_key();
  const int selection = some_part(world);
  OSSL_PARAM* exported = nullptr;
  EVP_PKEY_todata(original, selection, &exported);
  const Owned<OSSL_PARAM> parameters(exported);
  const char* query = world.one_of<const char*>({nullptr, nullptr, "provider=default"});
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, EVP_PKEY_get0_type_name(original), query));
  EVP_PKEY* key = nullptr;
  const bool is_empty = !exported || (selection == EVP_PKEY_KEY_PARAMETERS && !EVP_PKEY_is_a(original, "EC"));
  if (!is_empty && EVP_PKEY_fromdata_init(context.get()) == 1)
    EVP_PKEY_fromdata(context.get(), &key, selection, exported);
  world.keep("import " + std::to_string(selection) + (query ? " into default" : ""), key, query != nullptr);
}

void duplicate(World& world) {
  EVP_PKEY* original = world.some_key();
  world.keep("duplicate", EVP_PKEY_dup(original), world.is_last_pinned());
}

void make_legacy(World& world) {
  EVP_PKEY* original = world.some_key();
  EC_KEY* cached = EVP_PKEY_is_a(original, "EC") ? EVP_PKEY_get1_EC_KEY(original) : nullptr;
  EVP_PKEY* key = cached ? EVP_PKEY_new() : nullptr;
  if (key) EVP_PKEY_assign_EC_KEY(key, EC_KEY_dup(cached));
  EC_KEY_free(cached);
  world.keep("make legacy", key);
}

Data point_of(EVP_PKEY* key) {
  unsigned char* start = nullptr;
  const std::size_t size = EVP_PKEY_is_a(key, "EC") ? EVP_PKEY_get1_encoded_public_key(key, &start) : 0;
  Data point(start, start + size);
  OPENSSL_free(start);
  return point;
}

void change_point(World& world) {
  EVP_PKEY* source = world.some_key();
  const Data point = point_of(source);
  const std::string group = group_of(source);
  EVP_PKEY* key = world.key_to_change();
  // A point of another curve is refused, but is left in the key, where OpenSSL itself cannot handle it.
  const bool fits = !point.empty() && EVP_PKEY_is_a(key, "EC") && group_of(key) == group;
  report("change point", fits ? EVP_PKEY_set1_encoded_public_key(key, point.data(), point.size()) : 0);
}

void change_option(World& world) {
  EVP_PKEY* key = world.key_to_change();
  const auto [name, text] =
      world.one_of<std::pair<const char*, const char*>>({{OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "compressed"},
                                                         {OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "uncompressed"},
                                                         {OSSL_PKEY_PARAM_EC_ENCODING, "explicit"},
                                                         {OSSL_PKEY_PARAM_EC_GROUP_CHECK_TYPE, "named"},
                                                         {OSSL_PKEY_PARAM_EC_INCLUDE_PUBLIC, nullptr},
                                                         {OSSL_PKEY_PARAM_USE_COFACTOR_ECDH, nullptr}});
  const auto number = static_cast<int>(world.below(2));
  report(std::string("change ") + name,
         text ? EVP_PKEY_set_utf8_string_param(key, name, text) : EVP_PKEY_set_int_param(key, name, number));
}

void drop_seed(World& world) {
  EVP_PKEY* key = world.some_key();
  // Only explicit parameters show it.
  EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_ENCODING, "explicit");
  const int result = EVP_PKEY_set_octet_string_param(key, OSSL_PKEY_PARAM_EC_SEED, nullptr, 0);
  report("drop seed", result, encoding(key, EVP_PKEY_PUBLIC_KEY, "DER", "SubjectPublicKeyInfo"));
}

void compare(World& world) {
  EVP_PKEY* one = world.some_key();
  const Owned<EVP_PKEY> twin(world.below(4) == 0 ? decoded(one, EVP_PKEY_PUBLIC_KEY) : nullptr);
  EVP_PKEY* other = twin ? twin.get() : world.some_key();
  const std::string type = EVP_PKEY_is_a(one, "RSA") || EVP_PKEY_is_a(one, "RSA-PSS") ? "RSA" : "EC";
  switch (world.below(4)) {
    case 0:
      return report("compare " + type + " parameters", EVP_PKEY_parameters_eq(one, other));
    case 1:
      return report("copy " + type + " parameters", EVP_PKEY_copy_parameters(one, other));
    default:
      return report("compare", EVP_PKEY_eq(one, other));
  }
}

// As TLS makes its peer's key.
void copy_parameters_and_point(World& world) {
  EVP_PKEY* model = world.some_key();
  const Data point = point_of(model);
  Owned<EVP_PKEY> key(EVP_PKEY_new());
  const bool is_made = !point.empty() && EVP_PKEY_copy_parameters(key.get(), model) == 1 &&
                       EVP_PKEY_set1_encoded_public_key(key.get(), point.data(), point.size()) == 1;
  world.keep("copy parameters and point", is_made ? key.release() : nullptr, world.is_last_pinned());
}

void print(World& world) {
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  EVP_PKEY* key = world.some_key();
  const int result =
      world.one_of({EVP_PKEY_print_public, EVP_PKEY_print_private, EVP_PKEY_print_params})(out.get(), key, 0, nullptr);
  report("print", result, contents(out.get()));
}

void describe(World& world) {
  EVP_PKEY* key = world.some_key();
  OSSL_PARAM* exported = nullptr;
  const int result = EVP_PKEY_todata(key, some_selection(world), &exported);
  const Owned<OSSL_PARAM> parameters(exported);
  Data all = point_of(key);
  for (const OSSL_PARAM* each = exported; each && each->key; ++each) {
    const auto* start = static_cast<const std::uint8_t*>(each->data);
    all.insert(all.end(), start, start + each->data_size);
  }
  report("describe " + std::to_string(EVP_PKEY_get_bits(key)) + " " + std::to_string(EVP_PKEY_get_size(key)) + " " +
             std::to_string(EVP_PKEY_get_id(key)) + " " + std::to_string(EVP_PKEY_missing_parameters(key)),
         result, all);
}

void check(World& world) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, world.some_key(), nullptr));
  report("check", world.one_of({EVP_PKEY_public_check_quick, EVP_PKEY_private_check, EVP_PKEY_param_check_quick,
                                EVP_PKEY_pairwise_check})(context.get()));
}

// A legacy key is copied to the context's provider, and the copy is never used.
void duplicate_idle_context(World& world) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_pkey(nullptr, world.some_key(), nullptr));
  report("duplicate context", Owned<EVP_PKEY_CTX>(EVP_PKEY_CTX_dup(context.get())) != nullptr);
}

void free_key(World& world) {
  world.some_key();
  if (world.keys.size() > 1) world.keys.erase(world.keys.begin() + static_cast<std::ptrdiff_t>(world.last_used));
  report("free", 1);
}

}  // namespace

void generate_ec_key(World& world) {
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, "EC", nullptr));
  const bool is_pair = world.keys.empty() || world.below(8) != 0;
  (is_pair ? EVP_PKEY_keygen_init : EVP_PKEY_paramgen_init)(context.get());
  const char* curve = world.one_of({"P-256", "P-256", "P-256", "P-256", "P-256", "P-224", "K-163", "SM2"});
  EVP_PKEY_CTX_set_group_name(context.get(), curve);
  if (world.below(8) == 0) EVP_PKEY_CTX_set_ec_param_enc(context.get(), OPENSSL_EC_EXPLICIT_CURVE);
  EVP_PKEY* key = nullptr;
  EVP_PKEY_generate(context.get(), &key);
  world.keep(std::string("generate ") + curve + (is_pair ? "" : " parameters"), key);
}

std::vector<Step*> key_steps() {
  return {generate_ec_key,
          generate_rsa_key,
          generate_from_template,
          encode,
          encode,
          encode,
          decode,
          decode,
          decode,
          decode_der,
          import,
          duplicate,
          make_legacy,
          change_point,
          change_point,
          change_point,
          change_option,
          drop_seed,
          compare,
          compare,
          compare,
          copy_parameters_and_point,
          print,
          describe,
          check,
          duplicate_idle_context,
          free_key};
}

}  // namespace convoy::test
