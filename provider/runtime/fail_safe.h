// Keeps a mistake in openssl.cnf from lifting the limits that the file was meant to set. The batch API works without
// the provider, so failing to load that is not enough.
#pragma once

#include "provider/runtime/settings.h"

namespace convoy::runtime {

// Configures the process for a provider that is loading, as below if it has no section. If that throws BadSetting, it
// has been printed, since OpenSSL may drop the error and go on, and the process offloads nothing.
void configure_for_provider(const Configured& configured);

// Takes the variables, and Convoy's section of the active file. They offload nothing if the file is not understood.
// Throws BadSetting for a bad variable.
void configure_without_provider();

}  // namespace convoy::runtime
