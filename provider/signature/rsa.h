// RSA signatures. PKCS#1 v1.5, PSS and no padding are offloaded; X9.31 is forwarded.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_rsa_signature(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
