// The two ends of the protocol for tests: a real service in a process of its own, a client that says whatever it is
// told to, and a service that does.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/engine/blocking_call.h"
#include "core/service/messages.h"
#include "core/service/server/owned_descriptor.h"
#include "test/provider/robustness/child.h"
#include "test/support/data.h"

namespace convoy::test {

using server::Descriptor;

// Holds a socket, and is removed by the process that made it.
class SocketFolder {
 public:
  SocketFolder();
  ~SocketFolder() { std::filesystem::remove_all(folder_); }

  std::string folder() const { return folder_; }
  std::string path() const { return folder_ / "socket"; }

  // The variables of a client that sends every call here, and falls back on the default provider.
  Variables forced(Variables more = {}) const;

 private:
  std::filesystem::path folder_;
};

// Its device is the vector lanes. It must end cleanly, unless it was killed.
class RunningService : public SocketFolder {
 public:
  explicit RunningService(Variables variables = {}) : variables_(std::move(variables)) { start(); }
  ~RunningService();

  void start();
  void stop();
  void kill();
  void suspend() const;
  void resume() const;

  // Only root can see these of a process that cannot be dumped.
  std::size_t descriptors() const;
  bool memory_holds(Bytes secret) const;

  std::size_t resident_bytes() const;

 private:
  Variables variables_;
  pid_t process_ = 0;
};

// Waits for the next message. Nothing if the socket has been closed.
std::optional<Data> next_message(const Descriptor& socket);
bool is_readable(const Descriptor& socket);

class RawClient {
 public:
  explicit RawClient(const std::string& path, service::Hello hello = {});

  void open_session_through(const Descriptor& other_connection);
  Descriptor open_channel() const;
  engine::Offer consult(const engine::Workload& workload, service::Notice report = {}) const;

  Descriptor connection;
  Descriptor session;
  std::optional<Data> welcome;
};

// The message for the workload's known request 0, so many times.
Data known_requests(const engine::Workload& workload, std::size_t count = 1);
Data message_of(const engine::Workload& workload, engine::RequestBuffer& requests);

// Sends a message, and gives the answer without its time.
std::optional<Data> ask(const Descriptor& channel, Bytes message);
std::optional<Data> next_answer(const Descriptor& channel);
Data with_the_time(Data answer);

// Serves one client on a thread of this process.
class MockService : public SocketFolder {
 public:
  struct Script {
    service::Welcome welcome{.is_admitted = 1};
    engine::Offer offer;
    std::function<Data(Bytes)> answer;
  };

  explicit MockService(Script script);
  ~MockService();

  // The messages that have come on channels.
  std::size_t calls() const { return calls_; }

 private:
  void serve();

  const Script script_;
  Descriptor listener_;
  std::atomic<bool> is_ending_{false};
  std::atomic<std::size_t> calls_{0};
  std::thread thread_;
};

}  // namespace convoy::test
