// What a test can ask of the CUDA emulator beyond the driver API. Link `cuda_emulator` to call it: the runner's dlopen
// then finds that same copy. Every function is thread-safe. docs/internals/emulator.md lists the environment variables
// that do the same for a subprocess.
#pragma once

#include <cstddef>
#include <cstdint>

namespace convoy::emulator {

inline constexpr std::uint64_t kAlways = ~std::uint64_t{0};

// For example `convoy_emulator_inject({.kind = Fault::kFlipDownload, .nth = 2, .bit = 77})`.
struct Fault {
  enum Kind {
    // These count driver calls: all but cuGetErrorName.
    kFailCall,   // Returns `error` and does nothing.
    kFatalCall,  // The same, and so does every later call on the device's context, until a reset.
    kHangCall,   // Blocks until convoy_emulator_release, and then carries on.
    // This counts cuStreamSynchronize and cuEventSynchronize.
    kHangSynchronize,
    // These count uploads, downloads or launches as they are queued. The driver reports success.
    kSkipUpload,
    kSkipDownload,
    kSkipLaunch,
    kFlipUpload,    // Flips `bit`, modulo the size of the copy.
    kFlipDownload,  // Likewise.
    kFlipRegister,  // Flips `bit` of the first arithmetic result of `thread` after it has run `after` instructions.
    kDropCarry,     // The kernel's carry-reading instruction number `carry` reads 0, in every thread.
  };

  Kind kind;
  std::uint64_t nth = 1;         // 1 is the next.
  std::uint64_t times = 1;       // How many in a row from there on, or kAlways.
  const char* kernel = nullptr;  // If given, only launches of kernels whose name starts with this count.
  int error = 999;               // CUDA_ERROR_UNKNOWN.
  std::uint64_t bit = 0;
  std::uint64_t thread = 0;  // Across the grid.
  std::uint64_t after = 0;   // A thread runs about thread_instructions / threads: see Report.
  std::uint64_t carry = 0;   // From 0 to convoy_emulator_count_carries, exclusive.
};

enum class Trace {
  kOff,
  kAddresses,  // Every branch outcome, active mask, shuffle source and address, which is relative to its buffer.
  kBanks,      // The same, but of a shared address only its bank and conflicts: for tables replicated in each bank.
};

// The sum of some launches.
struct Report {
  std::uint64_t launches = 0;
  std::uint64_t threads = 0;
  std::uint64_t warp_instructions = 0;    // PTX instructions, once for each warp that runs them.
  std::uint64_t thread_instructions = 0;  // Once for each active lane.
  std::uint64_t trace_digest = 0;         // Of the launches in order, if they were traced.
  std::uint64_t bank_conflicts = 0;       // Extra passes over shared memory, if they were traced.
};

// Totals for the process, and then what is alive now.
struct Counts {
  std::uint64_t calls, uploads, downloads, launches;
  std::uint64_t faults_fired;
  std::uint64_t hung_threads;
  std::uint64_t descriptors, contexts, modules, streams, events;
  std::uint64_t device_allocations, device_bytes, pinned_allocations, pinned_bytes;
};

// How often a pattern occurs in each kind of memory.
struct Matches {
  std::uint64_t device, pinned, freed_device, freed_pinned, shared, local;

  std::uint64_t total() const { return device + pinned + freed_device + freed_pinned + shared + local; }
};

}  // namespace convoy::emulator

#pragma GCC visibility push(default)
extern "C" {

// Arms a fault. Several may be armed at once.
void convoy_emulator_inject(const convoy::emulator::Fault& fault);

// Lets the calls that hang now carry on.
void convoy_emulator_release();

// Disarms faults, releases hangs, forgives fatal errors, stops tracing and retaining, and drops the report and profile.
void convoy_emulator_reset();

void convoy_emulator_counts(convoy::emulator::Counts& counts);

// Applies to launches that are queued from now on.
void convoy_emulator_trace(convoy::emulator::Trace trace);

// Reports on the launches that have finished since the last report was taken.
void convoy_emulator_take_report(convoy::emulator::Report& report);

// The warp instructions that a loaded kernel has run from a PTX label, or from a function's start, to the next label.
std::uint64_t convoy_emulator_instructions_at(const char* kernel, const char* label);

// How many times a warp of a loaded kernel has run the instruction on a line of the PTX.
std::uint64_t convoy_emulator_runs_of_line(const char* kernel, std::uint64_t line);

// How many instructions read the carry flag in a loaded kernel and its callees, and the PTX line of one of them.
std::uint64_t convoy_emulator_count_carries(const char* kernel);
std::uint64_t convoy_emulator_carry_line(const char* kernel, std::uint64_t carry);

// From now on, keeps what is left in memory that is freed, and in shared and local memory when a block ends.
void convoy_emulator_retain_memory();

// Searches live and retained memory, but not registers. Call it while the device is idle. Aborts unless memory is being
// retained, since finding nothing would then prove nothing.
void convoy_emulator_search(const void* pattern, std::size_t size, convoy::emulator::Matches& matches);
}
#pragma GCC visibility pop
