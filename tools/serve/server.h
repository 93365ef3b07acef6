// The service's one thread for its clients' sockets. It reads their requests and gives them to the engine, whose
// workers send the answers. It never waits for any one client.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "batch/engine.h"
#include "service/messages.h"
#include "tools/serve/endpoint.h"
#include "tools/serve/host_survey.h"
#include "tools/serve/listener.h"
#include "tools/serve/passed_sockets.h"

namespace convoy::tools::serve {

class Server {
 public:
  // `options` are the engine's.
  Server(const Listener& listener, batch::Engine& engine, const batch::Options& options, std::size_t most_sockets);
  Server(const Server&) = delete;
  ~Server();

  // Until the descriptor is readable.
  void run(int stop);

 private:
  using Shared = std::shared_ptr<Endpoint>;

  void let_requests_gather(std::size_t just_read);
  void accept_connections();
  void attend(const Shared& endpoint, std::uint32_t events);
  void read_message(const Shared& endpoint);
  void resume_what_waits();

  // These return false if the client has broken the protocol.
  bool take_hello(const Shared& connection, Bytes message, Descriptor socket);
  bool take_notice(const Shared& session, Bytes message, Descriptor socket);
  bool take_requests(const Shared& channel, Bytes message);

  bool has_room_for_socket(const UserShare& user) const { return user.sockets < most_user_sockets_; }
  bool add(Endpoint::Kind kind, Descriptor socket, const std::shared_ptr<UserShare>& user, const Shared& parent);
  void remove(const Shared& endpoint);
  bool watch(int operation, int socket, std::uint64_t number, std::uint32_t events) const;
  void complain(const std::string& event);

  const Listener& listener_;
  batch::Engine& engine_;
  const batch::Options& options_;
  const std::size_t most_user_sockets_;
  const Descriptor epoll_;
  service::Message buffer_;
  HostSurvey survey_;
  std::map<uid_t, std::shared_ptr<UserShare>> users_;
  std::unordered_map<std::uint64_t, Shared> endpoints_;
  std::uint64_t last_number_;

  std::deque<std::uint64_t> held_channels_;  // Their messages wait, unread, for room in a backlog.
  bool is_listener_held_ = false;
  batch::Seconds resumes_at_ = 0;
  batch::Seconds last_round_at_ = 0;
  batch::Seconds complained_at_ = -batch::kForever;
};

}  // namespace convoy::tools::serve
