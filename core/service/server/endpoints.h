// The service's ends of its clients' connections, sessions and channels, and what each does with a message.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include "core/base/cores.h"
#include "core/engine/engine.h"
#include "core/service/server/host_survey.h"
#include "core/service/server/session_keys.h"
#include "core/service/server/user.h"

namespace convoy::server {

class Endpoint;

// What endpoints use of the server.
class Host {
 public:
  Host(engine::Engine& its_engine, const engine::Options& its_options) : engine(its_engine), options(its_options) {}

  // Starts to read its messages, unless its user has too many sockets. It is closed with its parent.
  virtual void add(std::shared_ptr<Endpoint> endpoint, Endpoint* parent) = 0;

  // For what a client can cause, and so must not be able to fill the log with.
  virtual void log_rarely(const std::string& event) = 0;

  engine::Engine& engine;
  const engine::Options& options;
  HostSurvey survey{available_cores()};

 protected:
  ~Host() = default;
};

// A worker may be its last holder. Only the server's thread calls it.
class Endpoint : public std::enable_shared_from_this<Endpoint> {
 public:
  Endpoint(Host& host, ClientSocket socket) : host_(host), socket_(std::move(socket)) {}
  virtual ~Endpoint() = default;

  int socket() const { return socket_.get(); }
  const std::shared_ptr<User>& user() const { return socket_.user(); }

  // Whether its next message should stay in the socket for now.
  virtual bool is_over_a_limit() const { return false; }

  // Returns false if the client has broken the protocol. `passed` is one end of a pair, or nothing.
  virtual bool handle(Bytes message, ClientSocket passed) = 0;

  virtual void on_stop() {}  // Comes before any endpoint is closed.
  virtual void on_close() {}

  // The server's own record.
  std::uint64_t number = 0;
  std::uint64_t parent_number = 0;
  std::set<std::uint64_t> children;
  engine::Seconds deferred_since = engine::kForever;

 protected:
  Host& host_;

 private:
  const ClientSocket socket_;
};

class Connection final : public Endpoint {
 public:
  using Endpoint::Endpoint;

  bool handle(Bytes message, ClientSocket passed) override;

 private:
  ProgramKeys keys_{*user()};
};

// It is closed before its connection is, and uses that one's keys no more from then on.
class Session final : public Endpoint {
 public:
  Session(Host& host, ClientSocket socket, ProgramKeys& program_keys)
      : Endpoint(host, std::move(socket)), keys(*user(), program_keys) {}

  bool handle(Bytes message, ClientSocket passed) override;
  void on_stop() override;
  void on_close() override;

  SessionKeys keys;
  Backlog backlog{kSessionBacklog, host_.options.deadline};

 private:
  bool answer_report(const service::Notice& report);
};

class Channel final : public Endpoint {
 public:
  Channel(Host& host, ClientSocket socket, std::shared_ptr<Session> session)
      : Endpoint(host, std::move(socket)), session_(std::move(session)) {}

  bool is_over_a_limit() const override;
  bool handle(Bytes message, ClientSocket passed) override;

  // These are for its call, on any thread. A client that has left no room for its answer is cut off.
  void begin_call(Backlog::Amount amount);
  void end_call();
  void send_answer(Bytes answer) const;

 private:
  bool hand_back(Bytes message, engine::Reason reason);

  const std::shared_ptr<Session> session_;
  std::atomic<bool> is_unanswered_{false};
  Backlog::Amount amount_{};
};

// In all the channels.
std::size_t calls_in_flight();

}  // namespace convoy::server
