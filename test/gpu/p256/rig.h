// The P-256 program on a device, with a view of its commands and a way to spoil them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gpu/kernels/p256/wire.h"
#include "gpu/program.h"
#include "test/core/p256/cases.h"

namespace convoy::test {

using Tuning = std::map<std::string, int>;  // By name, less "CONVOY_TUNE_P256_".

class Rig {
 public:
  struct Launch {
    std::string kernel;
    std::uint32_t count;
    p256_header header;
    std::vector<const gpu::Buffer*> buffers;
  };

  Rig(const gpu::Adapter& adapter, const Tuning& tuning);

  // Does again what precedes the first batch.
  void prepare();

  // Runs the cases as one batch, and describes each wrong verdict. Throws what the program throws.
  std::string errors(const P256Cases& cases) { return errors(cases, *channel_); }
  std::string errors(const P256Cases& cases, gpu::Channel& channel);

  // Sends valid signatures under the cases' valid keys until all have tables.
  void earn_tables(const P256Cases& cases);

  gpu::Runner& runner() { return *runner_; }
  gpu::Channel& channel() { return *channel_; }

  // Each of these may alter the data, or return false to drop the command.
  std::function<bool(MutableBytes)> before_upload = [](MutableBytes) { return true; };
  std::function<bool(const Launch&)> before_launch = [](const Launch&) { return true; };
  std::function<void(MutableBytes)> after_download = [](MutableBytes) {};

  std::vector<Launch> launches;

 private:
  class SpyQueue;
  class SpyRunner;

  std::mutex mutex_;
  std::map<const gpu::Kernel*, std::string> kernel_names_;
  std::unique_ptr<gpu::Runner> runner_;
  std::unique_ptr<gpu::Program> program_;
  std::unique_ptr<gpu::Channel> channel_;
};

}  // namespace convoy::test
