// Passes the settings down to the code that builds tables for frequent keys.
#pragma once

#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Once in a process. The child of a fork keeps its parent's tables.
void configure_key_tables(const Settings& settings);

// A part of that, which a service leaves until it knows that its device is the vector code.
void give_room_to_cpu_tables(const Settings& settings);

}  // namespace convoy::runtime
