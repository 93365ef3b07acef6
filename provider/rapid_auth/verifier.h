// The verifying stage.
#pragma once

#include <span>

#include "provider/rapid_auth/messages.h"
#include "provider/rapid_auth/public_key.h"

namespace convoy::provider::rapid_auth {

void verify(const PublicKey& key, std::span<const convoy_ra_message> messages, convoy_status* results, Shape shape);

}  // namespace convoy::provider::rapid_auth
