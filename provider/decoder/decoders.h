// Decoders, so that Convoy holds the EC and RSA keys that a program reads. OpenSSL would otherwise give Convoy a copy
// of the default provider's key, which takes as much secure heap again, and goes stale if the key changes.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_ec_decoders(StandIns& stand_ins, const HostProvider& default_provider);
void add_rsa_decoders(StandIns& stand_ins, const HostProvider& default_provider);

// OpenSSL first tries the decoder that it stored last, whatever the default properties say on most versions. This has
// it store those of every provider that answers, which Convoy must not do meanwhile.
void store_other_decoders(const HostProvider& default_provider, const OSSL_DISPATCH* core, OSSL_LIB_CTX* library);

}  // namespace convoy::provider
