#include "tools/serve/server.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <thread>
#include <utility>

#include "tools/serve/client_call.h"
#include "workloads/list.h"

namespace convoy::tools::serve {
namespace {

using service::bytes_of_message;
using service::Notice;
using service::Received;

enum : std::uint64_t { kStopNumber, kListenerNumber };

constexpr int kResumeMilliseconds = 1;

struct WipedAfterUse {
  ~WipedAfterUse() { wipe(bytes); }
  MutableBytes bytes;
};

bool must_wait(const Endpoint& channel) {
  return channel.parent->backlog.is_full() || channel.user->is_used_up(batch::now());
}

// They count as the user's sockets until they are closed.
void close_on_another_thread(std::vector<Descriptor> descriptors, const std::shared_ptr<UserShare>& user) {
  const auto shared = std::make_shared<std::vector<Descriptor>>(std::move(descriptors));
  user->sockets += shared->size();
  const batch::Thread closer([shared, user, count = shared->size()] {
    shared->clear();
    user->sockets -= count;
  });
}

}  // namespace

Server::Server(const Listener& listener, batch::Engine& engine, const batch::Options& options, std::size_t most_sockets)
    : listener_(listener),
      engine_(engine),
      options_(options),
      most_user_sockets_(std::min(kUserSockets, most_sockets / 4 * 3)),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll descriptor")),
      buffer_(service::kMostMessageBytes),
      survey_(batch::available_cores()),
      last_number_(kListenerNumber) {}

Server::~Server() {
  while (!endpoints_.empty()) remove(Shared(endpoints_.begin()->second));
}

void Server::run(int stop) {
  if (!watch(EPOLL_CTL_ADD, stop, kStopNumber, EPOLLIN) ||
      !watch(EPOLL_CTL_ADD, listener_.descriptor(), kListenerNumber, EPOLLIN)) {
    checked(-1, "cannot watch the socket");
  }
  prctl(PR_SET_TIMERSLACK, 1000UL);
  for (std::array<epoll_event, 256> events{};;) {
    const bool is_holding = !held_channels_.empty() || is_listener_held_;
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), is_holding ? kResumeMilliseconds : -1);
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const std::uint64_t number = event.data.u64;
      if (number == kStopNumber) return;
      if (number == kListenerNumber) accept_connections();
      if (const auto found = endpoints_.find(number); found != endpoints_.end())
        attend(Shared(found->second), event.events);
    }
    if (is_holding && batch::now() >= resumes_at_) resume_what_waits();
    let_requests_gather(std::max(count, 0));
  }
}

// Waking this thread costs a client more than its message does. While many calls are in flight and more keep coming, a
// pause lets it take several at once, and is short beside the time that their batch gathers for.
void Server::let_requests_gather(std::size_t just_read) {
  constexpr batch::Seconds kPause = 40e-6;
  constexpr std::size_t kManyCalls = 16;
  const batch::Seconds now = batch::now();
  const bool are_coming_fast = now < std::exchange(last_round_at_, now) + kPause * static_cast<double>(just_read) / 2;
  if (!are_coming_fast || just_read >= kManyCalls || ClientCall::in_flight() < kManyCalls) return;
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(kPause, options_.max_wait / 4)));
}

// ---- Endpoints ----

void Server::accept_connections() try {
  for (int turn = 0; turn < 64; ++turn) {
    Descriptor socket(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {
      if (errno == EAGAIN) return;
      checked(-1, "cannot accept a client");
    }
    const Listener::Peer peer = listener_.peer_of(socket.get());
    if (!peer.is_allowed) {
      complain("user " + std::to_string(peer.user) + " is neither the socket's owner nor in its group");
      continue;
    }
    std::shared_ptr<UserShare>& user = users_[peer.user];
    if (!user) user = std::make_shared<UserShare>();
    add(Endpoint::Kind::kConnection, std::move(socket), user, nullptr);
  }
} catch (const std::exception& shortage) {
  complain(shortage.what());
  is_listener_held_ = watch(EPOLL_CTL_MOD, listener_.descriptor(), kListenerNumber, 0);
}

bool Server::add(Endpoint::Kind kind, Descriptor socket, const std::shared_ptr<UserShare>& user, const Shared& parent) {
  if (!has_room_for_socket(*user)) {
    complain("a user has reached its limit of " + std::to_string(most_user_sockets_) + " sockets");
    return false;
  }
  const auto endpoint = std::make_shared<Endpoint>(kind, std::move(socket), user, parent, ++last_number_);
  if (parent) parent->children.insert(endpoint->number);
  endpoints_.emplace(endpoint->number, endpoint);
  if (watch(EPOLL_CTL_ADD, endpoint->socket.get(), endpoint->number, EPOLLIN)) return true;
  remove(endpoint);
  return false;
}

// A call in flight keeps its channel's descriptor, so the shutdown is what the client sees.
void Server::remove(const Shared& endpoint) {
  for (const std::uint64_t child : std::exchange(endpoint->children, {})) {
    if (const auto found = endpoints_.find(child); found != endpoints_.end()) remove(Shared(found->second));
  }
  if (endpoint->parent) endpoint->parent->children.erase(endpoint->number);
  watch(EPOLL_CTL_DEL, endpoint->socket.get(), endpoint->number, 0);
  shutdown(endpoint->socket.get(), SHUT_RDWR);
  endpoint->keys.clear();
  survey_.remove(endpoint->number);
  endpoints_.erase(endpoint->number);
}

bool Server::watch(int operation, int socket, std::uint64_t number, std::uint32_t events) const {
  epoll_event event{events, {.u64 = number}};
  return epoll_ctl(epoll_.get(), operation, socket, &event) == 0;
}

// What a client has left unread as it closes is dropped, so that a key cannot arrive after it was to be forgotten.
void Server::attend(const Shared& endpoint, std::uint32_t events) {
  if ((events & (EPOLLHUP | EPOLLERR)) != 0) return remove(endpoint);
  if (endpoint->kind != Endpoint::Kind::kChannel || !must_wait(*endpoint)) return read_message(endpoint);
  if (!std::exchange(endpoint->is_held, true)) held_channels_.push_back(endpoint->number);
  watch(EPOLL_CTL_MOD, endpoint->socket.get(), endpoint->number, 0);
}

void Server::read_message(const Shared& endpoint) try {
  Delivery delivery = receive_with_socket(endpoint->socket.get(), buffer_);
  if (delivery.received.kind == Received::Kind::kNothingYet) return;
  const MutableBytes message = std::span(buffer_).first(std::min(delivery.received.size, buffer_.size()));
  const WipedAfterUse wiped{message};
  const bool is_whole = delivery.received.size <= buffer_.size() && delivery.others.empty();
  if (!delivery.others.empty()) close_on_another_thread(std::move(delivery.others), endpoint->user);
  if (delivery.received.kind == Received::Kind::kClosed) return remove(endpoint);

  const auto take = [&] {
    if (endpoint->kind == Endpoint::Kind::kChannel) return !delivery.socket && take_requests(endpoint, message);
    if (endpoint->kind == Endpoint::Kind::kSession) return take_notice(endpoint, message, std::move(delivery.socket));
    return take_hello(endpoint, message, std::move(delivery.socket));
  };
  if (is_whole && take()) return;
  complain("a client has broken the protocol, and is dropped");
  remove(endpoint);
} catch (const std::exception& shortage) {
  remove(endpoint);
  complain(shortage.what());
}

// In the order in which they came, but past those whose own share is still used up.
void Server::resume_what_waits() {
  resumes_at_ = batch::now() + kResumeMilliseconds * 1e-3;
  if (std::exchange(is_listener_held_, false)) watch(EPOLL_CTL_MOD, listener_.descriptor(), kListenerNumber, EPOLLIN);
  std::erase_if(held_channels_, [&](std::uint64_t number) {
    const auto found = endpoints_.find(number);
    if (found == endpoints_.end()) return true;
    const Shared channel = found->second;
    if (must_wait(*channel)) return false;
    channel->is_held = false;
    watch(EPOLL_CTL_MOD, channel->socket.get(), number, EPOLLIN);
    read_message(channel);
    return true;
  });
}

// No client can fill the log.
void Server::complain(const std::string& event) {
  const batch::Seconds now = batch::now();
  if (now < complained_at_ + 1) return;
  complained_at_ = now;
  options_.say({event});
}

// ---- Messages ----

// A message has lost its socket if the service was out of descriptors. Its sender sees that socket close.
bool Server::take_hello(const Shared& connection, Bytes message, Descriptor socket) {
  const auto hello =
      service::read_plain<service::Hello>(message.first(std::min(message.size(), sizeof(service::Hello))));
  if (!hello || !hello->is_convoys()) return false;
  if (!socket) return true;
  if (hello->version != service::kVersion) {
    complain("a client speaks protocol version " + std::to_string(hello->version) +
             ", but this service speaks version " + std::to_string(service::kVersion));
  }
  const service::Welcome welcome{.is_admitted =
                                     hello->version == service::kVersion && has_room_for_socket(*connection->user)};
  service::send_message(socket.get(), bytes_of_message(welcome));
  if (hello->version == service::kVersion)
    add(Endpoint::Kind::kSession, std::move(socket), connection->user, connection);
  return true;
}

bool Server::take_notice(const Shared& session, Bytes message, Descriptor socket) {
  const auto notice = service::read_notice(message);
  if (!notice) return false;
  if (notice->kind == Notice::Kind::kChannel) {
    // A client may replace its channels before the service has seen the old ones close.
    if (session->children.size() >= 2 * service::kMostChannels) return false;
    if (socket) add(Endpoint::Kind::kChannel, std::move(socket), session->user, session);
    return true;
  }
  if (notice->kind == Notice::Kind::kForgetKey) {
    session->keys.forget(notice->key_serial);
    return true;
  }
  const batch::Seconds now = batch::now();
  const batch::Workload& workload = *workloads::workload_with_id(notice->workload);
  survey_.add(session->number, *notice, now);
  const batch::Offer offer = engine_.make_offer(workload, survey_.load_of(workload.id(), now));
  return service::send_message(session->socket.get(), bytes_of_message(service::write_offer(workload, offer))) !=
         EAGAIN;
}

bool Server::take_requests(const Shared& channel, Bytes message) {
  if (channel->is_unanswered) return false;
  const auto find_key = [&](const batch::Workload& workload, std::uint64_t serial, Bytes written) {
    const bool is_enabled = options_.is_enabled(workload.traits().operation);
    return is_enabled ? channel->parent->keys.find(workload, serial, written) : nullptr;
  };
  const auto call = std::make_shared<ClientCall>(channel);
  const auto read = service::read_requests(message, find_key, call->requests);
  if (!read) return false;
  call->begin(*read, message.size());
  if (read->are_admitted) {
    engine_.serve(*read->workload, call);
  } else {
    engine_.count_unsupported(read->workload->traits().operation, call->requests.size());
    call->refuse();
  }
  return true;
}

}  // namespace convoy::tools::serve
