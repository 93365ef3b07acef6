// ECDH, and the key encapsulation that HPKE builds on it, all forwarded. Without them, OpenSSL would copy both keys of
// each exchange to the default provider. That would cost a TLS handshake more than the rest of Convoy does, and the
// copies could go stale.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_ecdh(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
