// The offload policy's two parts in a service: a client's choice of when to use it, and the service's offers. All of
// it needs the pool's lock.
#pragma once

#include "core/engine/offload/device_lifecycle.h"

namespace convoy::engine {

// In a client: reports the load, and publishes where single calls go.
void consult_service(Service& service, WorkloadState& state, const Load& load, Seconds now);

// In the service: takes note of its clients' load, and says what they can expect.
Offer best_offer(DeviceLifecycle& devices, const WorkloadStates& states, WorkloadState& state, const HostLoad& host,
                 Seconds now);
void publish_device_time(DeviceLifecycle& devices, WorkloadState& state);

}  // namespace convoy::engine
