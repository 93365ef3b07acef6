/* Replaces malloc and its kin for the whole process, so that allocations can be made to fail as glibc's do. */
#ifndef CONVOY_TEST_SHORTAGE_ALLOCATOR_H
#define CONVOY_TEST_SHORTAGE_ALLOCATOR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Numbers the allocations from 0, and fails number `first`. If it is lasting, all that follow fail too. */
void start_shortage(long first, bool is_lasting, bool strikes_other_threads);

/* Returns how many allocations were asked for. */
long end_shortage(void);

/* Whether this thread's allocations are left out, as the test's own are. Returns the earlier value. */
bool spare_this_thread(bool is_spared);

#ifdef __cplusplus
}
#endif

#endif
