#include "provider/keymgmt/custom_methods.h"

#include <link.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>

#include "core/base/lasting.h"
#include "provider/host.h"

// These are deprecated, and a libcrypto may lack any of them. Version 4.0 has no engines.
extern "C" {
[[gnu::weak]] const struct ec_key_method_st* EC_KEY_get_default_method();
[[gnu::weak]] const struct ec_key_method_st* EC_KEY_OpenSSL();
[[gnu::weak]] const struct rsa_meth_st* RSA_get_default_method();
[[gnu::weak]] const struct rsa_meth_st* RSA_PKCS1_OpenSSL();
[[gnu::weak]] struct engine_st* ENGINE_get_default_EC();
[[gnu::weak]] struct engine_st* ENGINE_get_default_RSA();
[[gnu::weak]] int ENGINE_finish(struct engine_st* engine);
}

namespace convoy::provider {
namespace {

// The host's functions for one type of key.
template <class Method>
struct Defaults {
  static bool are_custom(Defaults (*find)()) {
    static Lasting<Defaults> found;
    const auto& [method, openssl_method, engine, release] = found.get(find);
    if (method && openssl_method && method() != openssl_method()) return true;
    engine_st* const chosen = engine && release ? engine() : nullptr;
    if (chosen) release(chosen);
    return chosen != nullptr;
  }

  const Method* (*method)();
  const Method* (*openssl_method)();
  engine_st* (*engine)();
  int (*release)(engine_st*) = CONVOY_HOST_FUNCTION(ENGINE_finish);
};

// Reads the relocations of a loaded file, as the ELF specification's "Dynamic Section" describes them.
bool imports(const dl_phdr_info& file, const char* function) {
  std::array<ElfW(Addr), DT_NUM> values{};
  // The loader has made most files' addresses absolute.
  const auto at = [&](ElfW(Addr) where) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const void*>(where + (where < file.dlpi_addr ? file.dlpi_addr : 0));
  };
  for (const auto& segment : std::span(file.dlpi_phdr, file.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = static_cast<const ElfW(Dyn)*>(at(file.dlpi_addr + segment.p_vaddr));
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
    }
  }
  const auto* symbols = static_cast<const ElfW(Sym)*>(at(values[DT_SYMTAB]));
  const auto* names = static_cast<const char*>(at(values[DT_STRTAB]));
  const auto is_for_function = [&](const ElfW(Rela) & relocation) {
    const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    return symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0 && std::strcmp(names + symbol.st_name, function) == 0;
  };
  const auto is_in = [&](int table, int size) {
    const std::span relocations(static_cast<const ElfW(Rela)*>(at(values[table])), values[size] / sizeof(ElfW(Rela)));
    return std::ranges::any_of(relocations, is_for_function);
  };
  return is_in(DT_JMPREL, DT_PLTRELSZ) || is_in(DT_RELA, DT_RELASZ);
}

}  // namespace

bool host_can_make_ec_methods() {
  static std::atomic<unsigned long long> loads_without_any{
      0};  // The loader's count at the last search that found none.
  unsigned long long loads = 0;
  const int found = dl_iterate_phdr(
      [](dl_phdr_info* file, std::size_t /*size*/, void* count) {
        *static_cast<unsigned long long*>(count) = file->dlpi_adds;
        return file->dlpi_adds == loads_without_any ? -1 : imports(*file, "EC_KEY_METHOD_new") ? 1 : 0;
      },
      &loads);
  if (found == 0) loads_without_any = loads;
  return found == 1;
}

bool new_ec_keys_get_a_custom_method() {
  return Defaults<ec_key_method_st>::are_custom([]() -> Defaults<ec_key_method_st> {
    return {CONVOY_HOST_FUNCTION(EC_KEY_get_default_method), CONVOY_HOST_FUNCTION(EC_KEY_OpenSSL),
            CONVOY_HOST_FUNCTION(ENGINE_get_default_EC)};
  });
}

bool new_rsa_keys_get_a_custom_method() {
  return Defaults<rsa_meth_st>::are_custom([]() -> Defaults<rsa_meth_st> {
    return {CONVOY_HOST_FUNCTION(RSA_get_default_method), CONVOY_HOST_FUNCTION(RSA_PKCS1_OpenSSL),
            CONVOY_HOST_FUNCTION(ENGINE_get_default_RSA)};
  });
}

}  // namespace convoy::provider
