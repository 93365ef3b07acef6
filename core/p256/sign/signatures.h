// ECDSA's equations (FIPS 186-5, section 6.4.1), for one request or many.
#pragma once

#include <span>

#include "core/p256/sign/signing_lanes.h"
#include "core/p256/sign/workload.h"

namespace convoy::p256 {

// Signs SigningRequests, or declines them, with no branch or address that depends on a key, its entropy or a nonce. It
// leaves no secret on the heap, the stack or in the registers. There are from one to lanes.capacity() of them.
//
// A request is declined if its key or its nonce is outside [1, n), or if r or s is 0. All are declined if an addition
// is exceptional for any. For a good key that happens once in 2^32 times, when the nonce is too large.
void sign(const SigningLanes& lanes, std::span<engine::Item> items);

}  // namespace convoy::p256
