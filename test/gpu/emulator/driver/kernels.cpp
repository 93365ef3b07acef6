// The driver API's modules and launches.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

#include "test/gpu/emulator/driver/driver.h"

using namespace convoy::emulator;

namespace {

constexpr Extent kMaxBlock = {1024, 1024, 64};
constexpr Extent kMaxGrid = {0x7FFFFFFF, 65535, 65535};
constexpr std::uint64_t kMaxBlockThreads = 1024;
constexpr std::uint64_t kMaxSharedBytes = 48 << 10;

void load_variables(Call& call, Module& module) {
  auto& buffers = call.context().module_variables;
  for (const Variable& variable : module.source.variables) {
    if (variable.space == Space::kShared) continue;
    const CUdeviceptr address = module.globals[variable.name] = allocate(call, buffers, variable.bytes);
    DeviceBuffer& buffer = *buffers[static_cast<std::uint32_t>(address >> 32)];
    buffer.is_read_only = variable.space == Space::kConstant;
    std::fill(buffer.bytes.begin(), buffer.bytes.end(), 0);
    require(variable.initial.size() * variable.element_bytes <= variable.bytes, CUDA_ERROR_INVALID_PTX,
            "a variable has too many initial values");
    std::uint8_t* next = buffer.bytes.data();
    for (const Operand& element : variable.initial) {
      require(element.name.empty() || module.globals.contains(element.name), CUDA_ERROR_INVALID_PTX,
              "an initial value is neither a number nor an earlier variable's address");
      const std::uint64_t value = element.number + (element.name.empty() ? 0 : module.globals[element.name]);
      std::memcpy(next, &value, variable.element_bytes);
      next += variable.element_bytes;
    }
  }
}

// A driver of an earlier major version can neither load the toolkit's machine code nor compile its PTX.
void check_versions(Call& call) {
  const auto device = static_cast<CUdevice>(&call.context() - call.state.contexts.data());
  require(capability(device) >= 75, CUDA_ERROR_NO_BINARY_FOR_GPU, "the card is older than the code");
  require(driver_version() / 1000 >= CUDA_VERSION / 1000, CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
          "the driver is older than the code");
}

void check_shape(const Launch& launch) {
  const Program& program = *launch.program;
  const auto check = [](bool condition, const char* reason) { require(condition, CUDA_ERROR_INVALID_VALUE, reason); };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    check(launch.grid_size[axis] > 0 && launch.grid_size[axis] <= kMaxGrid[axis], "the grid is empty or too large");
    check(launch.block_size[axis] > 0 && launch.block_size[axis] <= kMaxBlock[axis], "a block is empty or too large");
  }
  check(volume(launch.block_size) <= std::min(kMaxBlockThreads, volume(program.max_block)),
        "a block has more threads than 1,024 or the kernel's .maxntid");
  check(volume(program.required_block) == 0 || launch.block_size == program.required_block,
        "a block differs from the kernel's .reqntid");
  check(std::uint64_t{program.shared_bytes} + launch.dynamic_shared_bytes <= kMaxSharedBytes,
        "a block has more than 48 KB of shared memory");
}

BufferFinder buffer_finder(const Context& context) {
  return [&context](std::uint32_t window) -> std::shared_ptr<DeviceBuffer> {
    const std::lock_guard lock(driver().mutex);
    for (const auto* buffers : {&context.buffers, &context.module_variables}) {
      if (buffers->contains(window)) return buffers->at(window);
    }
    return nullptr;
  };
}

void print_profile(const Program& program, const Outcome& outcome) {
  const Report& report = outcome.report;
  std::fprintf(stderr, "CUDA emulator: %s: %" PRIu64 " threads, %" PRIu64 " warp instructions\n", program.name.c_str(),
               report.threads, report.warp_instructions);
  for (std::size_t i = 0; i < program.blocks.size(); ++i) {
    const Block& block = program.blocks[i];
    const std::uint64_t instructions = outcome.block_runs[i] * block.instructions;
    if (100 * instructions < report.warp_instructions) continue;
    std::fprintf(stderr, "  %3" PRIu64 "%%  %s: %" PRIu64 " runs of %u instructions\n",
                 100 * instructions / report.warp_instructions, block.label.c_str(), outcome.block_runs[i],
                 block.instructions);
  }
}

void record(Kernel& kernel, Outcome outcome) {
  Driver& state = driver();
  const std::lock_guard lock(state.mutex);
  if (!setting("PROFILE").empty()) print_profile(*kernel.program, outcome);
  for (std::size_t i = 0; i < outcome.block_runs.size(); ++i) kernel.block_runs[i] += outcome.block_runs[i];
  for (const auto count : {&Report::launches, &Report::threads, &Report::warp_instructions,
                           &Report::thread_instructions, &Report::bank_conflicts}) {
    state.totals.report.*count += outcome.report.*count;
  }
  if (outcome.report.trace_digest != 0) state.totals.trace(outcome.report.trace_digest);
  if (state.remains) {
    std::ranges::move(outcome.shared_memory, std::back_inserter(state.remains->shared));
    std::ranges::move(outcome.local_memory, std::back_inserter(state.remains->local));
  }
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return enter(__func__, [&](Call& call) {
    check_versions(call);
    require(image != nullptr, CUDA_ERROR_INVALID_VALUE, "the image is null");
    const auto module = call.unlocked([&] { return std::make_shared<Module>(image); });
    load_variables(call, *module);
    *handle = call.new_handle<CUmodule>();
    call.context().modules[*handle] = module;
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return enter(__func__, [&](Call& call) {
    call.finish_all_streams();
    Context& context = call.context();
    const auto module = find(context.modules, handle);
    for (const auto& [name, function] : module->functions) context.kernels.erase(function);
    for (const auto& [name, address] : module->globals) {
      context.module_variables.erase(static_cast<std::uint32_t>(address >> 32));
    }
    context.modules.erase(handle);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return enter(__func__, [&](Call& call) {
    const auto module = find(call.context().modules, handle);
    const auto found = module->source.functions.find(name);
    if (found == module->source.functions.end() || !found->second.is_kernel) {
      throw Failure{CUDA_ERROR_NOT_FOUND, std::string("the module has no kernel named ") + name};
    }
    if (!module->functions.contains(name)) {
      const auto program = call.unlocked(
          [&] { return std::make_shared<const Program>(decode(module->source, found->second, module->globals)); });
      const auto entry = module->functions.try_emplace(found->first, call.new_handle<CUfunction>()).first;
      const Kernel kernel{program, std::vector<std::uint64_t>(program->blocks.size())};
      call.context().kernels.try_emplace(entry->second, std::make_shared<Kernel>(kernel));
    }
    *function = module->functions.at(name);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  return enter(__func__, [&](Call& call) {
    Driver& state = call.state;
    const auto kernel = find(call.context().kernels, function);
    const Program& program = *kernel->program;
    Launch launch{.program = kernel->program,
                  .grid_size = {grid_x, grid_y, grid_z},
                  .block_size = {block_x, block_y, block_z},
                  .dynamic_shared_bytes = shared_bytes,
                  .find_buffer = buffer_finder(call.context()),
                  .trace = state.trace,
                  .retains_memory = state.remains.has_value()};
    check_shape(launch);
    require(extra == nullptr && (arguments != nullptr || program.parameters.empty()), CUDA_ERROR_INVALID_VALUE,
            "the arguments must come as an array of pointers");
    for (std::size_t i = 0; i < program.parameters.size(); ++i) {
      const auto* argument = static_cast<const std::uint8_t*>(arguments[i]);
      require(argument != nullptr, CUDA_ERROR_INVALID_VALUE, "an argument is missing");
      launch.arguments.emplace_back(argument, argument + program.parameters[i].bytes);
    }

    launch.register_flip = state.faults.occasion(Fault::kFlipRegister, program.name);
    if (const auto drop = state.faults.occasion(Fault::kDropCarry, program.name)) {
      launch.program = std::make_shared<const Program>(without_carry(program, drop->carry));
    }
    const bool skip = state.faults.occasion(Fault::kSkipLaunch, program.name).has_value();
    call.enqueue(stream, [=] {
      if (!skip) record(*kernel, run(launch));
    });
    ++state.counts.launches;
  });
}
