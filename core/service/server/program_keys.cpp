#include "core/service/server/program_keys.h"

#include <openssl/crypto.h>

#include "core/engine/secret_keys.h"
#include "core/operations.h"

namespace convoy::server {
namespace {

bool is_written_as(const engine::Workload& workload, const engine::Key& key, Bytes written) {
  SecretVector<std::uint8_t> own(written.size());
  workload.write_key(key, own);
  return CRYPTO_memcmp(own.data(), written.data(), own.size()) == 0;
}

}  // namespace

std::shared_ptr<const engine::Key> ProgramKeys::find_or_make(const engine::Workload& workload, Bytes written) {
  if (keys_.size() > 2 * size_after_sweep_) {
    std::erase_if(keys_, [](const auto& entry) { return entry.second.expired(); });
    size_after_sweep_ = keys_.size();
  }
  const Bytes start = written.first(engine::Workload::kPublicKeyStart);
  std::weak_ptr<const engine::Key>& known = keys_[{workload.id(), {start.begin(), start.end()}}];
  if (auto key = known.lock(); key && is_written_as(workload, *key, written)) return key;

  const engine::Seconds began = engine::now();
  std::shared_ptr<const engine::Key> key = workload.read_key(written);
  if (workload.traits().operation == kRsaPrivate) key = engine::wiped_after_last_use(std::move(key));
  user_.charge_for_key(began, engine::now());
  known = key;
  return key;
}

}  // namespace convoy::server
