#include "provider/runtime/live/recorder.h"

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include "core/base/fork.h"
#include "core/base/sharded.h"
#include "core/base/table_memory.h"
#include "provider/runtime/identity.h"
#include "provider/runtime/live/segment.h"

namespace convoy::runtime::live {
namespace {

std::size_t route_of(engine::Outcome route) { return route.index() - engine::kReasonNames.size(); }

std::uint64_t seconds_since_boot() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return time.tv_sec;
}

class Recorder final : public engine::Monitor {
 public:
  explicit Recorder(Segment& segment)
      : segment_(segment), index_(segment.names.index_of(program_name())), program_(segment.programs[index_]) {
    ++program_.processes;
  }

  void count_calls(std::size_t operation, engine::Outcome outcome, std::uint64_t calls) noexcept override {
    shard().calls[operation][outcome.index()].fetch_add(calls, std::memory_order_relaxed);
    start_afresh_if_forked();
    publish_holdings();
  }

  void count_batch(std::size_t operation, engine::Outcome route, std::size_t size) noexcept override {
    shard().batch_sizes[operation][route_of(route)].add(size);
  }

  void count_wait(std::size_t operation, engine::Outcome route, engine::Seconds wait) noexcept override {
    program_.waits[operation][route_of(route)].add(static_cast<std::uint64_t>(std::max(wait, 0.0) * 1e6));
  }

  void count_faults(std::uint64_t batches) noexcept override { program_.faults += batches; }

  void note_phase(DeviceName device, DevicePhase phase) noexcept override {
    start_afresh_if_forked();
    const std::size_t shift = index_of(device) * Holdings::kPhaseBits;
    const std::uint64_t bits = static_cast<std::uint64_t>(phase) << shift;
    std::uint64_t seen = phases_;
    while (!phases_.compare_exchange_weak(seen, (seen & ~(Holdings::kPhaseMask << shift)) | bits)) {
    }
    publish_holdings();
  }

  void note_error(DeviceName device, std::string_view error) noexcept override {
    Errors& errors = program_.errors[index_of(device)];
    errors.last.set(error);
    errors.last_time = unix_time();
    ++errors.count;
  }

 private:
  // A child keeps its parent's tables, and has no device. One that makes no call may be about to exec, and is not
  // counted.
  void start_afresh_if_forked() {
    const unsigned generation = process_generation();
    if (generation_ == generation) return;
    ticket_ = 0;
    phases_ = 0;
    if (generation_.exchange(generation) != generation) ++program_.processes;
  }

  Shard& shard() { return program_.shards[(process_id() + thread_ordinal()) % program_.shards.size()]; }
  Holdings& record_of(std::uint64_t ticket) { return segment_.holdings[ticket % segment_.holdings.size()]; }

  std::size_t index_of(DeviceName device) {
    if (device.ordinal == 0) return program_.devices.index_of(device.name);
    constexpr std::size_t kRoomForNumber = 8;
    char label[decltype(program_.devices)::kLongest];
    const auto kept = static_cast<int>(std::min(device.name.size(), sizeof label - kRoomForNumber));
    std::snprintf(label, sizeof label, "%.*s (%zu)", kept, device.name.data(), device.ordinal + 1);
    return program_.devices.index_of(label);
  }

  // Every call comes here, and as a rule only reads. So a value that racing threads leave stale is soon put right.
  void publish_holdings() {
    std::uint64_t ticket = ticket_;
    if (ticket == 0 && tables_.bytes() == 0 && phases_ == 0) return;
    if (ticket == 0 || record_of(ticket).ticket != ticket) ticket = take_record(ticket);
    const auto update = [](Cell& cell, std::uint64_t value) {
      if (cell != value) cell = value;
    };
    Holdings& record = record_of(ticket);
    update(record.tables, tables_.blocks());
    update(record.table_bytes, tables_.bytes());
    update(record.phases, phases_);
  }

  // Readers go by a process's highest ticket, so that is the one to keep if threads race.
  std::uint64_t take_record(std::uint64_t lost) {
    const std::uint64_t ticket = ++segment_.tickets;
    Holdings& record = record_of(ticket);
    record.ticket = 0;
    record.tables = record.table_bytes = record.phases = 0;
    record.pid = process_id();
    record.taken_at = seconds_since_boot();
    record.program = index_;
    record.ticket = ticket;
    for (std::uint64_t seen = lost; !ticket_.compare_exchange_strong(seen, ticket);) {
      if (seen > ticket) return seen;
    }
    return ticket;
  }

  Segment& segment_;
  const std::size_t index_;
  Program& program_;
  const TableMemory& tables_ = table_memory();

  std::atomic<unsigned> generation_ = process_generation();
  std::atomic<std::uint64_t> ticket_ = 0;
  std::atomic<std::uint64_t> phases_ = 0;
};

std::array<std::atomic<Recorder*>, 2> recorders{};

// Threads that race to configure the process get the same one.
Recorder* start_once(std::atomic<Recorder*>& recorder, const std::string& folder) {
  if (folder.empty() || recorder) return recorder;
  try {
    auto made = std::make_unique<Recorder>(attach_own_segment(folder));
    Recorder* first = nullptr;
    return recorder.compare_exchange_strong(first, made.get()) ? made.release() : first;
  } catch (const std::runtime_error& problem) {
    std::fputs(("convoy: live_stats cannot use " + folder + ": " + problem.what() + "\n").c_str(), stderr);
    return nullptr;
  }
}

}  // namespace

std::vector<engine::Monitor*> start_recording(const std::string& folder) {
  const char* for_run = secure_getenv(kRunVariable);
  std::vector<engine::Monitor*> monitors = {start_once(recorders[0], folder),
                                            start_once(recorders[1], for_run ? for_run : "")};
  std::erase(monitors, nullptr);
  return monitors;
}

}  // namespace convoy::runtime::live
