// A process whose main thread has called pthread_exit ends with its last thread. A driver's threads never end, so once
// Convoy has started one, it must end the process itself when the application has no thread left.
#pragma once

namespace convoy::runtime {

// Returns when only Convoy's threads and its drivers' are left. It sleeps while the thread that loaded Convoy lives,
// and then looks twice a second. Without /proc it never returns.
void wait_for_application_threads();

}  // namespace convoy::runtime
