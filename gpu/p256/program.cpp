#include "gpu/p256/program.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "core/engine/self_test.h"
#include "core/p256/table_policy.h"
#include "core/p256/workload.h"
#include "gpu/p256/batch.h"
#include "gpu/p256/keys.h"
#include "gpu/tuning.h"

namespace convoy::gpu {
namespace {

constexpr std::size_t kWarp = 32;
constexpr std::size_t kFewestLanes = 4;
constexpr std::size_t kEntryBytes = 2 * sizeof(u256);
constexpr std::size_t kRatioBytes = sizeof(u256);

// As many threads of p256_verify as a multiprocessor's 65,536 registers hold: test/gpu/sass keeps it to 168 each. Any
// more would run after those, on a card that is mostly idle.
constexpr std::size_t kJobsPerUnit = 384;

std::atomic<bool> are_key_tables_forbidden = false;

u32 tuned(const char* name, std::size_t fallback, std::size_t least, std::size_t most) {
  return static_cast<u32>(tuning(name, fallback, least, most));
}

// `tuned` takes the variable's name, and then its default, least and greatest value.
struct Settings {
  const Adapter& adapter;
  // On CUDA, large batches get a multiple of the first, up to the second.
  u32 group_size = tuned("P256_GROUP_WARPS", adapter.is_cpu ? 1 : 4, 1, 8) * kWarp;
  u32 largest_group = tuned("P256_MOST_WARPS", kJobsPerUnit / kWarp, 1, kJobsPerUnit / kWarp) * kWarp;
  // Bits in a digit: for a new key; for key tables and the first generator table; and for the wide one.
  u32 new_key_window = tuned("P256_NEW_KEY_WINDOW", 4, 2, 6);
  u32 key_window = tuned("P256_KEY_WINDOW", 8, 2, 12);
  u32 generator_window = tuned("P256_GENERATOR_WINDOW", adapter.is_cpu ? 12 : 16, 2, 18);
  // Requests before the wide table is built.
  u32 widen_after = tuned("P256_WIDEN_AFTER", 1 << 20, 0, 1 << 30);
  u32 key_slots = are_key_tables_forbidden
                      ? 0
                      : tuned("P256_KEY_SLOTS", std::clamp<std::size_t>(4 * adapter.compute_units, 16, 511), 0, 4096);
  u32 key_earn = tuned("P256_KEY_EARN", p256::kUsesThatEarnATableOnAGpu, 1, p256::UseCounts::kMost);
  // Requests without a table, after which an unused table is idle.
  u32 key_period = tuned("P256_KEY_PERIOD", 1 << 18, 1, 1 << 30);
  // The most lanes for one signature, and the threads on each multiprocessor that lanes may fill.
  u32 most_lanes = tuned("P256_LANES", 16, 1, kWarp);
  u32 lane_threads = tuned("P256_LANE_THREADS", 128, 0, 1 << 20);
};

// Where the generator's table is.
struct Generator {
  const Buffer* buffer;
  u32 window;
  u32 seal;
};

// A channel's input: a header, and then the jobs.
struct Input {
  Input(Channel& channel, std::size_t count)
      : memory(channel.input().reserve<std::uint8_t>(sizeof(p256_header) + count * sizeof(p256_job))),
        jobs(reinterpret_cast<p256_job*>(&memory[sizeof(p256_header)]), count) {}

  p256_header set_header(p256_header header) const {
    header.checksum = p256_header_checksum(header);
    std::memcpy(memory.data(), &header, sizeof header);
    return header;
  }

  MutableBytes memory;
  std::span<p256_job> jobs;
};

class P256Program final : public Program {
 public:
  P256Program(Runner& runner, Adapter adapter)
      : runner_(runner),
        adapter_(std::move(adapter)),
        settings_{adapter_},
        keys_({.slots = settings_.key_slots, .earn = settings_.key_earn, .period = settings_.key_period}) {}

  void prepare(const engine::Workload& workload, Channel& channel) override {
    if (const std::scoped_lock lock(loading_); !generator_) load(channel);
    // The engine's self-test is a small batch, which CUDA spreads over lanes. So this one tries the form that all large
    // batches take.
    engine::check_known_answers(workload, [&](std::span<engine::Item> items) { verify(items, 1, channel); });
  }

  void run(const engine::Workload& /*workload*/, std::span<engine::Item> items, Channel& channel) override {
    keys_.build_earned(
        [&](std::span<const P256KeyTable> tables) { build(channel, *pool_, settings_.key_window, tables); });
    if ((requests_ += items.size()) >= settings_.widen_after && !widening_.test_and_set()) widen_generator(channel);
    keys_.credit(verify(items, lanes_for(items.size() + P256Batch::kCanaries), channel));
  }

 private:
  // Returns what P256Batch::unpack does.
  std::vector<const p256::P256Request*> verify(std::span<engine::Item> items, u32 lanes, Channel& channel) {
    const Generator& generator = *generator_.load(std::memory_order_acquire);
    const std::size_t count = items.size() + P256Batch::kCanaries;
    const Input input(channel, count);
    const P256KeyCache::Reader reader(keys_);
    const P256Batch batch(input.jobs, items, reader);
    const p256_header header = input.set_header({.new_keys = batch.new_keys(),
                                                 .new_key_window = settings_.new_key_window,
                                                 .slots = settings_.key_slots + 1,
                                                 .slot_window = settings_.key_window,
                                                 .generator_window = generator.window,
                                                 .generator_seal = generator.seal,
                                                 .lanes = lanes});
    const auto results = channel.output().reserve<p256_result>(count);
    const std::size_t row_bytes = p256_row_size(settings_.new_key_window) * (kEntryBytes + kRatioBytes);
    const Buffer& scratch = channel.scratch(row_bytes * batch.new_keys() * lanes);

    channel.input().upload();
    channel.queue().launch(
        lanes > 1 ? *verify_lanes_ : *verify_, {count * lanes, group_size_for(count, lanes)},
        {channel.input().buffer(), channel.output().buffer(), generator.buffer, pool_.get(), &scratch},
        static_cast<u32>(count));
    channel.output().download();
    channel.queue().finish();
    return batch.unpack(results, header);
  }

  void load(Channel& channel) {
    const Module& module = module_named("p256");
    build_tables_ = &runner_.kernel(module, "p256_build_tables");
    verify_ = &runner_.kernel(module, "p256_verify");
    if (adapter_.has_warp_shuffles) verify_lanes_ = &runner_.kernel(module, "p256_verify_lanes");

    pool_ = runner_.allocate(kEntryBytes * p256_table_size(settings_.key_window) * (settings_.key_slots + 1));
    build(channel, *pool_, settings_.key_window, {&keys_.generator(), 1});
    narrow_generator_ = {pool_.get(), settings_.key_window, keys_.generator().seal};
    generator_ = &narrow_generator_;
  }

  // On CUDA, a multiprocessor's share of the batch makes one group, so that every multiprocessor gets the same work.
  std::size_t group_size_for(std::size_t count, u32 lanes) const {
    const std::size_t least = settings_.group_size;
    if (!adapter_.has_warp_shuffles || lanes > 1) return least;
    const std::size_t groups_per_unit = LaunchShape{count, least * adapter_.compute_units}.groups();
    return least * std::min(groups_per_unit, std::max<std::size_t>(settings_.largest_group / least, 1));
  }

  // Spreading a signature over lanes shortens the wait but adds to the work, so it is for a card with idle threads.
  u32 lanes_for(std::size_t count) const {
    const std::size_t room = adapter_.compute_units * settings_.lane_threads / count;
    const std::size_t lanes = std::bit_floor(std::min<std::size_t>(room, settings_.most_lanes));
    return verify_lanes_ && lanes >= kFewestLanes ? static_cast<u32>(lanes) : 1;
  }

  // A wide table saves a tenth or more of each verification, but only a busy process repays its making and its memory.
  void widen_generator(Channel& channel) {
    const u32 window = settings_.generator_window;
    const P256KeyTable table = {p256::kGenerator, 0, Channel::fresh_nonces(1)};
    wide_buffer_ = runner_.allocate(kEntryBytes * p256_table_size(window));
    build(channel, *wide_buffer_, window, {&table, 1});
    wide_generator_ = {wide_buffer_.get(), window, table.seal};
    generator_.store(&wide_generator_, std::memory_order_release);
  }

  // Nothing checks the tables here: each verification checks the entries that it reads.
  void build(Channel& channel, const Buffer& pool, u32 window, std::span<const P256KeyTable> tables) {
    const Input input(channel, tables.size());
    input.set_header({.slots = settings_.key_slots + 1, .slot_window = window});
    std::ranges::transform(tables, input.jobs.begin(), p256_table_job);
    const std::size_t entries = tables.size() * p256_table_size(window);
    const Buffer& scratch = channel.scratch(entries * kRatioBytes);
    channel.input().upload();
    channel.queue().launch(*build_tables_, {entries / p256_run_size(window), kWarp},
                           {channel.input().buffer(), &pool, &scratch}, static_cast<u32>(tables.size()));
    channel.queue().finish();
  }

  Runner& runner_;
  const Adapter adapter_;
  const Settings settings_;
  P256KeyCache keys_;

  std::mutex loading_;  // The two workloads may be prepared at once.
  const Kernel* build_tables_ = nullptr;
  const Kernel* verify_ = nullptr;
  const Kernel* verify_lanes_ = nullptr;  // Needs warp shuffles.
  std::unique_ptr<Buffer> pool_;          // The key tables. The first is the generator's.

  std::atomic<const Generator*> generator_ = nullptr;
  Generator narrow_generator_{};
  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic_flag widening_;
  std::unique_ptr<Buffer> wide_buffer_;
  Generator wide_generator_{};
};

std::size_t capacity(const engine::Workload& workload, const Adapter& adapter) {
  if (!p256::is_p256(workload) || adapter.needs_short_kernels) return 0;
  return adapter.compute_units * kJobsPerUnit - P256Batch::kCanaries;
}

std::unique_ptr<Program> make(Runner& runner, const Adapter& adapter) {
  return std::make_unique<P256Program>(runner, adapter);
}

}  // namespace

ProgramType p256_program() { return {capacity, make}; }

void forbid_p256_key_tables() { are_key_tables_forbidden = true; }

}  // namespace convoy::gpu
