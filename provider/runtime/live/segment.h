// Where live counters are kept: in System V shared memory, with a small file in the folder that names it. A mapped file
// would answer a call with SIGBUS once somebody had truncated it. A segment cannot shrink, needs no disk and no
// descriptor, passes to the child of a fork, and outlasts its processes.
#pragma once

#include <sys/shm.h>

#include <filesystem>
#include <memory>

#include "provider/runtime/live/layout.h"

namespace convoy::runtime::live {

// This user's in the folder, attached for good. Makes the folder, the file and the segment if need be. Whoever may list
// the folder may read the segment. Throws std::runtime_error.
Segment& attach_own_segment(const std::filesystem::path& folder);

struct Detach {
  void operator()(const Segment* segment) const { shmdt(segment); }
};

struct Attached {
  int id;
  std::unique_ptr<const Segment, Detach> segment;
};

// The one that a file names, for reading. Throws std::runtime_error, which says why the file is of no use.
Attached attach_segment_of(const std::filesystem::path& file);

// Whether any process still has the segment.
bool is_attached(int id);

// It goes when its last process has.
void remove_segment(int id);

}  // namespace convoy::runtime::live
