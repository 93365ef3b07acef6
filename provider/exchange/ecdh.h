// ECDH, all of it forwarded. Without it, OpenSSL would export both keys of each exchange to the default provider,
// which would cost a TLS handshake more than the rest of Convoy does.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_ecdh(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
