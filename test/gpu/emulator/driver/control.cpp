// The controls that tests use.
#include <cstring>
#include <utility>

#include "test/gpu/emulator/driver/driver.h"

using namespace convoy::emulator;

namespace {

const Kernel& kernel_named(const Call& call, const char* name) {
  for (const Context& context : call.state.contexts) {
    for (const auto& [handle, kernel] : context.kernels) {
      if (kernel->program->name == name) return *kernel;
    }
  }
  abort_with("no loaded kernel is named", name);
}

std::uint64_t count_matches(std::span<const std::uint8_t> memory, const void* pattern, std::size_t size) {
  std::uint64_t count = 0;
  while (!memory.empty()) {
    const auto* match = static_cast<const std::uint8_t*>(memmem(memory.data(), memory.size(), pattern, size));
    if (match == nullptr) break;
    ++count;
    memory = memory.subspan(match + 1 - memory.data());
  }
  return count;
}

}  // namespace

void convoy_emulator_inject(const Fault& fault) { Call().state.faults.arm(fault); }

void convoy_emulator_release() {
  const Call call;
  ++call.state.releases;
  call.state.changed.notify_all();
}

void convoy_emulator_reset() {
  {
    const Call call;
    call.state.faults.disarm();
    call.state.trace = Trace::kOff;
    call.state.totals = {};
    call.state.remains.reset();
    for (Context& context : call.state.contexts) {
      context.fatal_error = CUDA_SUCCESS;
      for (const auto& [handle, kernel] : context.kernels) kernel->block_runs.assign(kernel->block_runs.size(), 0);
    }
  }
  convoy_emulator_release();
}

void convoy_emulator_counts(Counts& counts) {
  const Call call;
  counts = call.state.counts;
  counts.descriptors = call.state.descriptors.count();
  counts.faults_fired = call.state.faults.fired();
  for (const Context& context : call.state.contexts) {
    if (context.references == 0) continue;
    ++counts.contexts;
    counts.modules += context.modules.size();
    counts.streams += context.streams.size() - 1;
    counts.events += context.events.size();
    counts.device_allocations += context.buffers.size();
    counts.pinned_allocations += context.pinned.size();
    for (const auto& [window, buffer] : context.buffers) counts.device_bytes += buffer->bytes.size();
    for (const auto& [start, buffer] : context.pinned) counts.pinned_bytes += buffer->size;
  }
}

void convoy_emulator_trace(Trace trace) { Call().state.trace = trace; }

void convoy_emulator_take_report(Report& report) {
  const Call call;
  report = std::exchange(call.state.totals.report, {});
}

std::uint64_t convoy_emulator_instructions_at(const char* kernel, const char* label) {
  const Call call;
  const auto& [program, block_runs] = kernel_named(call, kernel);
  std::uint64_t instructions = 0;
  for (std::size_t i = 0; i < block_runs.size(); ++i) {
    if (program->blocks[i].label == label) instructions += block_runs[i] * program->blocks[i].instructions;
  }
  return instructions;
}

std::uint64_t convoy_emulator_runs_of_line(const char* kernel, std::uint64_t line) {
  const Call call;
  const auto& [program, block_runs] = kernel_named(call, kernel);
  std::uint64_t runs = 0;
  std::uint64_t nearest = 0;
  for (std::size_t i = 0; i < block_runs.size(); ++i) {
    const std::uint64_t after_line = program->blocks[i].after_line;
    if (after_line < nearest || after_line >= line) continue;
    nearest = after_line;
    runs = block_runs[i];
  }
  return runs;
}

std::uint64_t convoy_emulator_count_carries(const char* kernel) {
  return kernel_named(Call(), kernel).program->carries.size();
}

std::uint64_t convoy_emulator_carry_line(const char* kernel, std::uint64_t carry) {
  const Call call;
  const Program& program = *kernel_named(call, kernel).program;
  if (carry >= program.carries.size()) abort_with("there is no such carry in", kernel);
  return program.instructions[program.carries[carry]].line;
}

void convoy_emulator_retain_memory() {
  const Call call;
  if (!call.state.remains) call.state.remains.emplace();
}

void convoy_emulator_search(const void* pattern, std::size_t size, Matches& matches) {
  const Call call;
  if (!call.state.remains) abort_with("call convoy_emulator_retain_memory before the work that a search is to cover");
  const auto search_all = [&](const std::vector<Storage>& memories) {
    std::uint64_t count = 0;
    for (const Storage& memory : memories) count += count_matches(memory, pattern, size);
    return count;
  };
  const Remains& remains = *call.state.remains;
  matches = {.freed_device = search_all(remains.device),
             .freed_pinned = search_all(remains.pinned),
             .shared = search_all(remains.shared),
             .local = search_all(remains.local)};
  for (const Context& context : call.state.contexts) {
    for (const auto* buffers : {&context.buffers, &context.module_variables}) {
      for (const auto& [window, buffer] : *buffers) matches.device += count_matches(buffer->bytes, pattern, size);
    }
    for (const auto& [start, buffer] : context.pinned) {
      matches.pinned += count_matches({start, buffer->size}, pattern, size);
    }
  }
}
