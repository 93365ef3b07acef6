// The scheme's three stages, each a task for the batch engine.
#pragma once

#include <span>

#include "core/engine/engine.h"
#include "core/rapid_auth/field_table.h"
#include "core/rapid_auth/messages.h"

namespace convoy::rapid_auth {

void draw_random(MutableBytes out);

// Fills `tokens` with new ones. A token is r and then g(r)^d, and so is as long as a signature.
void offline_stage(engine::Engine& engine, const PrivateKey& private_key, const PublicKey& key, MutableBytes tokens);

// Signs messages that have been checked. Each takes the next token, and the next entries, one for each field.
void online_stage(engine::Engine& engine, const PublicKey& key, std::span<convoy_ra_message* const> messages,
                  Bytes tokens, std::span<const FieldTable::Entry* const> entries, Shape shape);

void verifying_stage(engine::Engine& engine, const PublicKey& key, std::span<const convoy_ra_message> messages,
                     convoy_status* results, Shape shape);

}  // namespace convoy::rapid_auth
