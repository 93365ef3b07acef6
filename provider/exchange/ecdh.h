// ECDH, all of it forwarded. Without it, OpenSSL would export both keys of each exchange to the default provider,
// which would cost a TLS handshake more than the rest of Convoy does.
#pragma once

#include "provider/algorithms.h"

namespace convoy::provider {

void add_ecdh(AlgorithmList& list);

}  // namespace convoy::provider
