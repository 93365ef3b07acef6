// Encoders for the keys that Convoy holds. Without them OpenSSL would export a key to the default provider's encoder,
// with only the parts that the caller selected, and so lose its curve or its restrictions.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_ec_encoders(StandIns& stand_ins, const HostProvider& default_provider);
void add_rsa_encoders(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
