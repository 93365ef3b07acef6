// The service's one thread for its clients' sockets. It reads their messages and gives each to its endpoint. The
// engine's workers send the answers. It never waits for any one client.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "core/service/messages.h"
#include "core/service/server/endpoints.h"
#include "core/service/server/listener.h"

namespace convoy::server {

class Server final : private Host {
 public:
  // The options are the engine's.
  Server(const Listener& listener, engine::Engine& served, const engine::Options& served_options,
         std::size_t most_descriptors);
  Server(const Server&) = delete;
  ~Server();

  // Until the descriptor is readable. Throws if every device has been lost, which only a new process can cure.
  void run(int stop);

 private:
  void add(std::shared_ptr<Endpoint> endpoint, Endpoint* parent) override;
  void log_rarely(const std::string& event) override;

  void accept_connections();
  void on_event(std::uint64_t number, std::uint32_t events);
  bool must_defer(const Endpoint& endpoint) const;
  void resume_deferred();
  void read_message(Endpoint& endpoint);
  void let_requests_gather(std::size_t just_read);

  std::shared_ptr<Endpoint> find(std::uint64_t number) const;
  void remove(std::uint64_t number);
  bool watch(int operation, int socket, std::uint64_t number, std::uint32_t events) const;

  const Listener& listener_;
  const std::size_t most_user_sockets_;
  const Descriptor epoll_;
  service::Message buffer_;
  std::map<uid_t, std::shared_ptr<User>> users_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Endpoint>> endpoints_;
  std::uint64_t last_number_;

  std::deque<std::uint64_t> deferred_;  // Endpoints whose next messages wait, unread, in their sockets.
  bool is_listener_deferred_ = false;
  engine::Seconds resumes_at_ = 0;
  engine::Seconds last_round_at_ = 0;
  engine::Seconds logged_at_ = -engine::kForever;
};

}  // namespace convoy::server
