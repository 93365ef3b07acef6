// What every benchmark works with: library contexts, a way to take a row, and the growing report.
#pragma once

#include <openssl/types.h>

#include <functional>
#include <string>

#include "core/engine/device.h"
#include "provider/runtime/settings.h"
#include "tools/bench/bench.h"
#include "tools/bench/callers.h"
#include "tools/bench/other_programs.h"

namespace convoy::tools::bench {

class Session {
 public:
  // Finds the devices and loads Convoy, with settings from the environment. The host's configuration plays no part.
  explicit Session(Options options);

  const Options& options() const { return options_; }
  const runtime::Settings& settings() const { return settings_; }
  const Report& report() const { return report_; }
  bool wants(Path path) const;

  OSSL_LIB_CTX* plain_library() const { return plain_library_; }
  OSSL_LIB_CTX* convoy_library() const { return convoy_library_; }

  // Rows and notes belong to the operation that was begun last.
  void begin(const std::string& operation, const std::string& title, const std::string& place);
  void end();  // Warns if the machine was busy meanwhile.
  void show_progress(const std::string& step) const;
  void note(const std::string& text);
  void compare_with_published(const std::string& text);
  void fail(const std::string& text);

  // Warms up, times, fills in the row and adds it. Throws after a wrong answer or a device's fault. The routes are what
  // the counters say, unless `device` names one that `run` drives itself. With a `reference`, which takes one item a
  // call, the row gets a ratio to that.
  Row measure(Row row, std::size_t items_per_call, const std::function<Timing(Seconds)>& run,
              const Call& reference = {}, const Device* device = nullptr);

  // One caller, in rounds so short that the machine's noise falls on both alike.
  void compare(const Call& without, const Call& with);

  // Repeats `work`, which should be worth offloading, until the devices have finished starting for it.
  void wait_for_devices(const std::function<void()>& work) const;

 private:
  Options options_;
  runtime::Settings settings_;
  Report report_;
  OSSL_LIB_CTX* plain_library_;  // Neither is ever freed, since Convoy's workers outlive the session.
  OSSL_LIB_CTX* convoy_library_;
  std::string operation_;
  std::string place_;
  OtherPrograms others_;
};

Device describe_device(const engine::Device::Traits& traits);
Machine describe_machine(const runtime::Settings& settings);

}  // namespace convoy::tools::bench
