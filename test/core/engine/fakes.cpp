#include "test/core/engine/fakes.h"

#include <array>
#include <list>
#include <stdexcept>

namespace convoy::test {
namespace {

constexpr std::array<std::string_view, 1> kOperations = {"square"};
constexpr std::array<std::string_view, 2> kRoutes = {"fake", "vector"};

void add_request(engine::RequestBuffer& requests, std::uint64_t number) {
  requests.add(8, 8).request_as<std::uint64_t>() = number;
}

class FakeStream final : public engine::Stream {
 public:
  explicit FakeStream(std::shared_ptr<Rig::Behaviour> behaviour) : does_(std::move(behaviour)) { ++does_->streams; }
  ~FakeStream() override { --does_->streams; }

  void run(const engine::Workload&, std::span<engine::Item> items) override {
    does_->batch.pass();
    if (does_->fails_fatally) throw engine::FatalDeviceError("gone");
    if (does_->failing_batches > 0 && does_->failing_batches-- > 0) throw std::runtime_error("hiccup");
    if (items.size() > does_->largest_batch) does_->largest_batch = items.size();
    for (engine::Item& item : items) {
      const std::uint64_t number = item.request_as<std::uint64_t>();
      item.declined = does_->declines_odd && number % 2 == 1;
      item.result_as<std::uint64_t>() = number * number + (does_->is_wrong || item.declined ? 1 : 0);
    }
  }

  void prepare(const engine::Workload&) override { does_->preparation.pass(); }
  void forget_dead_keys() override { ++does_->key_wipes; }

 private:
  std::shared_ptr<Rig::Behaviour> does_;
};

class FakeDevice final : public engine::Device {
 public:
  explicit FakeDevice(std::shared_ptr<Rig::Behaviour> behaviour) : does_(std::move(behaviour)) {}

  Traits traits() const override { return {"fake", 0, false}; }
  std::size_t capacity(const engine::Workload&) const override { return does_->capacity; }
  std::vector<std::unique_ptr<engine::Stream>> open() override {
    ++does_->openings;
    std::vector<std::unique_ptr<engine::Stream>> streams(2);
    for (auto& stream : streams) stream = std::make_unique<FakeStream>(does_);
    return streams;
  }

 private:
  std::shared_ptr<Rig::Behaviour> does_;
};

const engine::Workload& lasting_workload(std::size_t item_bytes) {
  static auto* const workloads = new std::list<SquareWorkload>;
  return workloads->emplace_back(50e-6, item_bytes);
}

}  // namespace

engine::Options test_options(std::optional<std::size_t> crossover) {
  return {.operation_names = kOperations, .route_names = kRoutes, .crossover = crossover, .deadline = 60, .cores = 2};
}

void SquareWorkload::add_known_request(std::size_t number, engine::RequestBuffer& requests) const {
  add_request(requests, 2 * number + 2);
}

bool SquareWorkload::is_known_answer(std::size_t number, const engine::Item& item) const {
  return item.result_as<std::uint64_t>() == (number == 0 ? 4 : 16);
}

bool Squares::encode(std::size_t index, engine::RequestBuffer& requests) {
  if ((first_ + index) >> 32 != 0) return false;
  add_request(requests, first_ + index);
  return true;
}

bool Squares::are_right() const {
  for (std::size_t i = 0; i < results_.size(); ++i) {
    if (results_[i] != (first_ + i) * (first_ + i)) return false;
  }
  return true;
}

void Gate::set(bool is_shut) {
  const std::lock_guard lock(mutex_);
  is_shut_ = is_shut;
  changed_.notify_all();
}

void Gate::pass() {
  std::unique_lock lock(mutex_);
  ++held_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !is_shut_; });
  --held_;
}

void Gate::wait_for(std::size_t held) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return held_ >= held; });
}

std::uint64_t counter_of(const engine::Engine& engine, const std::string& name) {
  for (const auto& reading : engine.counters()) {
    if (reading.name == name) return reading.value;
  }
  throw std::out_of_range(name);
}

void square_items(std::span<engine::Item> items) {
  for (engine::Item& item : items) {
    item.result_as<std::uint64_t>() = item.request_as<std::uint64_t>() * item.request_as<std::uint64_t>();
  }
}

void FakeLanes::run(const engine::Workload& /*workload*/, std::span<engine::Item> items) const {
  if (items.size() > 1 && traps_next_batch.exchange(false)) trap.pass();
  if (is_short_of_memory) throw std::bad_alloc();
  if (fails) throw std::runtime_error("a result failed its check");
  if (items.size() > largest_batch) largest_batch = items.size();
  square_items(items);
  for (engine::Item& item : items) {
    item.declined = declines_odd && item.request_as<std::uint64_t>() % 2 == 1;
    if (is_wrong || item.declined) ++item.result_as<std::uint64_t>();
  }
}

engine::Finder finder_of(const std::shared_ptr<Rig::Behaviour>& does) {
  return [does] {
    ++does->searches;
    does->search.pass();
    if (does->failing_searches-- > 0) throw std::runtime_error("broken driver");
    std::vector<std::unique_ptr<engine::Device>> devices;
    if (!does->is_absent) devices.push_back(std::make_unique<FakeDevice>(does));
    return devices;
  };
}

Rig::Rig(engine::Options options, std::size_t item_bytes)
    : workload(lasting_workload(item_bytes)), engine(std::move(options), {.finder = finder_of(device)}) {}

Rig::~Rig() {
  device->search.open();
  device->batch.open();
}

bool Rig::square(std::uint64_t number) {
  Squares task(number);
  engine.run(workload, task);
  return task.are_right();
}

bool Rig::comes_back() {
  const std::uint64_t before = (*this)["square.fake"];
  return eventually([&] { return square(6) && (*this)["square.fake"] > before; });
}

}  // namespace convoy::test
