#include "core/service/server/server.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <stdexcept>
#include <thread>
#include <utility>

#include "core/service/server/passed_sockets.h"

namespace convoy::server {
namespace {

using service::Received;

enum : std::uint64_t { kStopNumber, kListenerNumber };

constexpr int kResumeMilliseconds = 1;

struct WipedAfterUse {
  ~WipedAfterUse() { wipe(bytes); }
  MutableBytes bytes;
};

}  // namespace

Server::Server(const Listener& listener, engine::Engine& served, const engine::Options& served_options,
               std::size_t most_descriptors)
    : Host(served, served_options),
      listener_(listener),
      most_user_sockets_(std::min(kUserSockets, most_descriptors / 4 * 3)),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll descriptor")),
      buffer_(service::kMostMessageBytes),
      last_number_(kListenerNumber) {}

Server::~Server() {
  while (!endpoints_.empty()) remove(endpoints_.begin()->first);
}

void Server::run(int stop) {
  if (!watch(EPOLL_CTL_ADD, stop, kStopNumber, EPOLLIN) ||
      !watch(EPOLL_CTL_ADD, listener_.descriptor(), kListenerNumber, EPOLLIN)) {
    checked(-1, "cannot watch the socket");
  }
  prctl(PR_SET_TIMERSLACK, 1000UL);
  for (std::array<epoll_event, 256> events{}; !engine.has_lost_every_device();) {
    const bool has_deferred = !deferred_.empty() || is_listener_deferred_;
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), has_deferred ? kResumeMilliseconds : -1);
    const std::span ready = std::span(events).first(std::max(count, 0));
    for (const epoll_event& event : ready) {
      if (event.data.u64 == kStopNumber) {
        for (const auto& [number, endpoint] : endpoints_) endpoint->on_stop();
        return;
      }
      event.data.u64 == kListenerNumber ? accept_connections() : on_event(event.data.u64, event.events);
    }
    if (has_deferred && engine::now() >= resumes_at_) resume_deferred();
    let_requests_gather(ready.size());
  }
  throw std::runtime_error("every device is lost for good, so the service must be started again");
}

// Waking this thread costs a client more than its message does. While many calls are in flight and more keep coming, a
// pause lets it take several at once, and is short beside the time that their batch gathers for.
void Server::let_requests_gather(std::size_t just_read) {
  constexpr engine::Seconds kPause = 40e-6;
  constexpr std::size_t kManyCalls = 16;
  const engine::Seconds now = engine::now();
  const bool are_coming_fast = now < std::exchange(last_round_at_, now) + kPause * static_cast<double>(just_read) / 2;
  if (!are_coming_fast || just_read >= kManyCalls || calls_in_flight() < kManyCalls) return;
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(kPause, options.max_wait / 4)));
}

// ---- Reading ----

void Server::accept_connections() try {
  for (int turn = 0; turn < 64; ++turn) {
    Descriptor accepted(accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted && errno == EAGAIN) return;
    const Listener::Peer peer = listener_.peer_of(checked(accepted.get(), "cannot accept a client"));
    std::shared_ptr<User>& user = users_[peer.user];
    if (!user) user = std::make_shared<User>(most_user_sockets_, options.deadline);
    ClientSocket socket(std::move(accepted), user);
    if (peer.is_allowed) {
      add(std::make_shared<Connection>(static_cast<Host&>(*this), std::move(socket)), nullptr);
    } else {
      shutdown(socket.get(), SHUT_RDWR);
      log_rarely("user " + std::to_string(peer.user) + " is neither the socket's owner nor in its group");
    }
  }
} catch (const std::exception& shortage) {
  is_listener_deferred_ = watch(EPOLL_CTL_MOD, listener_.descriptor(), kListenerNumber, 0);
  log_rarely(shortage.what());
}

// What a client has left unread as it closes is dropped, so that a key cannot arrive after it was to be forgotten.
void Server::on_event(std::uint64_t number, std::uint32_t events) try {
  const std::shared_ptr<Endpoint> endpoint = find(number);
  if (!endpoint) return;
  if ((events & (EPOLLHUP | EPOLLERR)) != 0) return remove(number);
  if (!must_defer(*endpoint)) return read_message(*endpoint);
  deferred_.push_back(number);
  endpoint->deferred_since = engine::now();
  watch(EPOLL_CTL_MOD, endpoint->socket(), number, 0);
} catch (const std::bad_alloc&) {
  remove(number);
}

// A message may bring hundreds of descriptors, so none is read while its user has too many.
bool Server::must_defer(const Endpoint& endpoint) const {
  if (endpoint.user()->is_over_its_sockets()) return true;
  return endpoint.is_over_a_limit() && engine::now() < endpoint.deferred_since + kLongestDeferral * options.deadline;
}

// In the order in which they came, but past those that must still wait.
void Server::resume_deferred() {
  resumes_at_ = engine::now() + kResumeMilliseconds * 1e-3;
  if (std::exchange(is_listener_deferred_, false)) {
    watch(EPOLL_CTL_MOD, listener_.descriptor(), kListenerNumber, EPOLLIN);
  }
  std::erase_if(deferred_, [&](std::uint64_t number) {
    const std::shared_ptr<Endpoint> endpoint = find(number);
    if (!endpoint) return true;
    if (must_defer(*endpoint)) return false;
    endpoint->deferred_since = engine::kForever;
    watch(EPOLL_CTL_MOD, endpoint->socket(), number, EPOLLIN);
    read_message(*endpoint);
    return true;
  });
}

void Server::read_message(Endpoint& endpoint) try {
  auto [received, descriptors] = receive_with_descriptors(endpoint.socket(), buffer_);
  if (received.kind == Received::Kind::kNothingYet) return;
  const WipedAfterUse message{std::span(buffer_).first(std::min(received.size, buffer_.size()))};
  std::vector<ClientSocket> passed;
  passed.reserve(descriptors.size());
  for (Descriptor& each : descriptors) passed.emplace_back(std::move(each), endpoint.user());
  if (received.kind == Received::Kind::kClosed) return remove(endpoint.number);

  const bool is_in_form =
      received.size <= buffer_.size() && (passed.empty() || (passed.size() == 1 && is_end_of_a_pair(passed[0].get())));
  if (is_in_form && endpoint.handle(message.bytes, passed.empty() ? ClientSocket() : std::move(passed[0]))) return;
  remove(endpoint.number);
  log_rarely("a client has broken the protocol, and is dropped");
} catch (const std::bad_alloc&) {
  remove(endpoint.number);
}

// ---- Endpoints ----

void Server::add(std::shared_ptr<Endpoint> endpoint, Endpoint* parent) {
  if (endpoint->user()->is_over_its_sockets()) {
    shutdown(endpoint->socket(), SHUT_RDWR);
    return log_rarely("a user has reached its limit of " + std::to_string(most_user_sockets_) + " sockets");
  }
  const std::uint64_t number = endpoint->number = ++last_number_;
  if (parent) {
    endpoint->parent_number = parent->number;
    parent->children.insert(number);
  }
  endpoints_.emplace(number, endpoint);
  if (!watch(EPOLL_CTL_ADD, endpoint->socket(), number, EPOLLIN)) remove(number);
}

std::shared_ptr<Endpoint> Server::find(std::uint64_t number) const {
  const auto found = endpoints_.find(number);
  return found == endpoints_.end() ? nullptr : found->second;
}

// The descriptor is closed later, so the shutdown is what the client sees.
void Server::remove(std::uint64_t number) {
  const std::shared_ptr<Endpoint> endpoint = find(number);
  if (!endpoint) return;
  for (const std::uint64_t child : std::exchange(endpoint->children, {})) remove(child);
  if (const auto parent = find(endpoint->parent_number)) parent->children.erase(number);
  watch(EPOLL_CTL_DEL, endpoint->socket(), number, 0);
  shutdown(endpoint->socket(), SHUT_RDWR);
  endpoint->on_close();
  endpoints_.erase(number);
}

bool Server::watch(int operation, int socket, std::uint64_t number, std::uint32_t events) const {
  epoll_event event{events, {.u64 = number}};
  return epoll_ctl(epoll_.get(), operation, socket, &event) == 0;
}

void Server::log_rarely(const std::string& event) {
  const engine::Seconds now = engine::now();
  if (now < logged_at_ + 1) return;
  logged_at_ = now;
  options.say({event});
}

}  // namespace convoy::server
