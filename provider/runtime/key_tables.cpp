#include "provider/runtime/key_tables.h"

#include <algorithm>

#include "core/base/table_memory.h"
#include "core/p256/cpu/verifier.h"
#include "gpu/p256/program.h"
#include "provider/runtime/backends.h"

namespace convoy::runtime {

void configure_key_tables(const Settings& settings) {
  table_memory().set_limit(settings.table_memory);
  if (settings.table_memory == 0) gpu::forbid_p256_key_tables();
  if (!settings.engine.is_service) give_room_to_cpu_tables(settings);
}

void give_room_to_cpu_tables(const Settings& settings) {
  const bool is_enabled = settings.engine.is_enabled(kEcdsaVerify);
  if (is_enabled && std::ranges::count(vector_codes_for(settings), &p256::verifier()) > 0) {
    p256::table_store().use(table_memory());
  }
}

}  // namespace convoy::runtime
