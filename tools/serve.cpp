#include "tools/serve.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>

#include "core/service/server/server.h"
#include "provider/runtime/process.h"

namespace convoy::tools::serve {
namespace {

// No core file is written, and only root can trace the process or read its memory.
void forbid_dumps() {
  const rlimit none{0, 0};
  server::checked(setrlimit(RLIMIT_CORE, &none), "cannot forbid core files");
  server::checked(prctl(PR_SET_DUMPABLE, 0), "cannot forbid dumps");
}

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

// Readable once the service is asked to stop. A log that nobody reads must not end it.
server::Descriptor stop_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int each : {SIGTERM, SIGINT}) sigaddset(&signals, each);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return server::Descriptor(server::checked(signalfd(-1, &signals, SFD_CLOEXEC), "cannot wait for signals"));
}

// The clients have chosen what to send, so all of it is launched. A device stays open, so that none of them waits for
// its driver twice.
runtime::Settings service_settings() {
  runtime::Settings settings =
      runtime::read_settings([](const char* key) { return key == std::string_view("log") ? "stderr" : nullptr; });
  settings.service.clear();
  settings.engine.is_service = true;
  settings.engine.crossover = 1;
  settings.engine.idle_limit = engine::kForever;
  return settings;
}

}  // namespace

void run_service(const Options& options) {
  forbid_dumps();
  const runtime::Settings settings = service_settings();
  const server::Descriptor stop = stop_signals();
  const server::Listener listener(options.socket, options.group);
  runtime::configure(settings);
  server::Server server(listener, runtime::engine(), settings.engine, raise_descriptor_limit());
  settings.engine.say({"serving on ", listener.path()});
  server.run(stop.get());
}

}  // namespace convoy::tools::serve
