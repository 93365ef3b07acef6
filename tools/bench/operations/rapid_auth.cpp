// Rapid Authentication's three stages on its paper's workload: RSA-2048, 32 fields of 512 bytes, up to 4,096 messages.
// Each stage runs on the CPU and then forced onto the devices, so that the rows show where they cross.
#include <set>

#include "core/rapid_auth/stages.h"
#include "provider/runtime/backends.h"
#include "tools/bench/operations/inputs.h"
#include "tools/bench/operations/operations.h"
#include "tools/text.h"

namespace convoy::tools::bench {
namespace {

namespace scheme = rapid_auth;

constexpr std::size_t kPaperFields = 32;
constexpr std::size_t kPaperFieldSize = 512;
constexpr std::size_t kPaperMessages = 4096;

struct PaperFigure {
  double milliseconds;
  double gain;
  int crossover;
};
constexpr PaperFigure kPaperFigures[] = {{0.337, 2.9, 224}, {0.021, 7.7, 32}, {0.024, 1.3, 900}};  // By RapidStage.

// Tokens are used over and over here, which is safe only because the key signs nothing real.
class PaperWorkload {
 public:
  PaperWorkload(engine::Engine& engine, std::size_t count)
      : private_key_(*Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}))),
        key_(private_key_.n(), std::array<std::uint8_t, scheme::kRandomSize>{}, kPaperFields),
        tokens_(count * key_.signature_size()),
        signatures_(tokens_.size()),
        results_(count) {
    Random random;
    for (auto& value : values_) fill_randomly(random, value);
    fields_.reserve(count * kPaperFields);
    messages_.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t field = 0; field < kPaperFields; ++field) {
        const Bytes value = values_[random() % values_.size()];
        fields_.push_back({value.data(), value.size()});
        entries_.push_back(&table_.add(field, value));
      }
      const std::size_t size = key_.signature_size();
      messages_.push_back({&fields_[i * kPaperFields], kPaperFields, &signatures_[i * size], size});
      pointers_.push_back(&messages_.back());
    }
    table_.sign_new(engine, private_key_, key_);
    run(RapidStage::kOffline, engine, count);
    run(RapidStage::kOnline, engine, count);
  }

  const engine::Workload& workload(RapidStage stage) const {
    using rsa::RsaKind;
    if (stage == RapidStage::kOffline) return *rsa::RsaWorkload::of(RsaKind::kPrivate, 2048);
    return key_.workload(stage == RapidStage::kOnline ? RsaKind::kProduct : RsaKind::kProductCheck);
  }

  void run(RapidStage stage, engine::Engine& engine, std::size_t count) {
    const MutableBytes tokens = MutableBytes(tokens_).first(count * key_.signature_size());
    if (stage == RapidStage::kOffline) return scheme::offline_stage(engine, private_key_, key_, tokens);
    if (stage == RapidStage::kOnline) {
      return scheme::online_stage(engine, key_, std::span(pointers_).first(count), tokens, entries_,
                                  scheme::Shape::kArray);
    }
    scheme::verifying_stage(engine, key_, std::span(messages_).first(count), results_.data(), scheme::Shape::kArray);
  }

  // Takes what a stage made through the stages after it.
  bool check(RapidStage stage, engine::Engine& engine, std::size_t count) {
    if (stage == RapidStage::kOffline) run(RapidStage::kOnline, engine, count);
    if (stage != RapidStage::kVerify) run(RapidStage::kVerify, engine, count);
    return take_statuses(results_, {0, count});
  }

 private:
  const scheme::PrivateKey private_key_;
  const scheme::PublicKey key_;
  std::array<std::array<std::uint8_t, kPaperFieldSize>, 2> values_{};
  scheme::FieldTable table_{kPaperFields};
  std::vector<convoy_ra_value> fields_;
  std::vector<const scheme::FieldTable::Entry*> entries_;
  std::vector<convoy_ra_message> messages_;
  std::vector<convoy_ra_message*> pointers_;
  std::vector<std::uint8_t> tokens_;
  std::vector<std::uint8_t> signatures_;
  std::vector<convoy_status> results_;
};

engine::Engine cpu_engine(engine::Options options, std::size_t cores) {
  options.enabled_operations = 0;
  options.cores = cores;
  return {std::move(options), {}};
}

// An engine with one device, the first that can run the workload, which is given every call.
std::optional<Device> force_first_device(const runtime::Settings& settings, const engine::Workload& workload,
                                         std::optional<engine::Engine>& engine) {
  const engine::Finder finder = runtime::finder_for(settings);
  const auto found = std::make_shared<engine::Devices>(finder ? finder() : engine::Devices());
  if (found->empty() || found->front()->capacity(workload) == 0) return std::nullopt;
  found->resize(1);
  engine::Options options = settings.engine;
  options.crossover = 1;
  engine.emplace(options, engine::Backends{.finder = [found] { return std::move(*found); }});
  return describe_device(found->front()->traits());
}

bool has_used_the_cpu(const engine::Engine& engine) {
  return std::ranges::any_of(engine.counters(),
                             [](const auto& each) { return each.name.ends_with(".cpu") && each.value > 0; });
}

std::string beside_the_paper(const Report& report, const Row& cpu, const Row& last, RapidStage stage) {
  const auto crossover = report.crossover(last.operation, Path::kArray);
  std::string text = formatted("measured %.3f ms a message on the CPU", 1e3 / cpu.rate);
  if (last.path == Path::kArray) {
    text += formatted(" and %.3f ms on %s%s, with ", 1e3 / last.rate, last.by.c_str(),
                      last.hardware == Hardware::kStandIn ? " (NOT A GPU)" : "") +
            (crossover ? "a crossover at " + with_commas(crossover->row->size) : "no crossover");
  }
  const PaperFigure& paper = kPaperFigures[static_cast<std::size_t>(stage)];
  return text + formatted("; published %.3f ms on a Tesla K40c, %.1f times its CPU's rate, with a crossover at %d",
                          paper.milliseconds, paper.gain, paper.crossover);
}

}  // namespace

void bench_rapid_auth(Session& session, RapidStage stage) {
  if (!session.wants(Path::kArray)) return;
  std::set<std::size_t> sizes;
  for (const std::size_t size : session.options().sizes) sizes.insert(std::min(size, kPaperMessages));
  const std::size_t cores = session.report().machine.cores;
  engine::Engine checker = cpu_engine(session.settings().engine, cores);
  PaperWorkload workload(checker, *sizes.rbegin());

  const auto measure = [&](const Row& row, engine::Engine& engine, std::size_t count, const Device* device) {
    const auto run = [&](Seconds duration) {
      Timing timing;
      do {
        const Seconds start = engine::now();
        workload.run(stage, engine, count);
        timing.add(engine::now() - start, true);
      } while (timing.elapsed < duration);
      timing.wrong += workload.check(stage, checker, count) ? 0 : 1;
      if (device && has_used_the_cpu(engine)) throw std::runtime_error("the device left work to the CPU");
      return timing;
    };
    return session.measure(row, count, run, {}, device);
  };

  Row cpu{};
  for (const std::size_t used : std::set<std::size_t>{1, cores}) {
    engine::Engine engine = cpu_engine(session.settings().engine, used);
    cpu = measure({.path = Path::kBaseline, .size = used, .by = "Convoy's CPU code"}, engine,
                  std::min(*sizes.rbegin(), 64 * used), nullptr);
  }
  Row last = cpu;
  std::optional<engine::Engine> forced;
  if (const auto device = force_first_device(session.settings(), workload.workload(stage), forced)) {
    for (const std::size_t size : sizes) last = measure({.path = Path::kArray, .size = size}, *forced, size, &*device);
  }
  session.compare_with_published(beside_the_paper(session.report(), cpu, last, stage));
}

}  // namespace convoy::tools::bench
