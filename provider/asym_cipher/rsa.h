// RSA encryption. OAEP, no padding and PKCS#1 v1.5 encryption are offloaded; PKCS#1 v1.5 decryption is forwarded.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_rsa_encryption(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
