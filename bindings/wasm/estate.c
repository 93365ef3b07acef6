/* The WebAssembly entry point to the kernels' ESTATE. estate.mjs lays out its arguments. */
#include "core/estate/portable/host.h"

/* `work` holds a key, a nonce, the associated data, the text and a tag. The text is sealed or opened in place. */
__attribute__((export_name("crypt"))) u32 crypt(u32 variant, bool opening, u8* work, size_t aad_size, size_t size) {
  u8 *key = work, *nonce = key + 16, *aad = nonce + 16, *text = aad + aad_size, *tag = text + size;
  return estate_crypt_bytes(variant, opening, text, tag, key, nonce, aad, aad_size, text, size);
}
