// ECDSA. Verification over P-256 is offloaded; signing and other curves are forwarded.
#pragma once

#include "provider/stand_ins.h"

namespace convoy::provider {

void add_ecdsa(StandIns& stand_ins, const HostProvider& default_provider);

}  // namespace convoy::provider
