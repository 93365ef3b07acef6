#include "test/core/service/rig.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "core/algorithms.h"
#include "core/service/server/passed_sockets.h"
#include "test/support/callers.h"

namespace convoy::test {
namespace {

using service::bytes_of_message;
using service::Notice;

constexpr int kPatienceMilliseconds = 60'000;

// Not open if nobody listens there.
Descriptor connected_to(const std::string& path) {
  Descriptor made(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
  const sockaddr_un address = service::address_of(path);
  const bool is_connected = connect(made.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return is_connected ? std::move(made) : Descriptor();
}

Descriptor open_through(const Descriptor& carrier, Bytes message) {
  std::array<int, 2> pair{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair.data()), 0);
  const Descriptor theirs(pair[1]);
  EXPECT_TRUE(eventually([&] { return service::send_message(carrier.get(), message, theirs.get()) != EAGAIN; }));
  return Descriptor(pair[0]);
}

}  // namespace

SocketFolder::SocketFolder() {
  std::string name = "/tmp/convoy-test-XXXXXX";
  folder_ = mkdtemp(name.data());
}

Variables SocketFolder::forced(Variables more) const {
  more.insert({{"SERVICE", path()}, {"CROSSOVER", "1"}, {"BACKEND", "cuda"}, {"DEADLINE_MS", "60000"}});
  return more;
}

RunningService::~RunningService() {
  if (process_ != 0) stop();
}

void RunningService::stop() {
  resume();
  ::kill(process_, SIGTERM);
  int status = -1;
  waitpid(std::exchange(process_, 0), &status, 0);
  EXPECT_EQ(status, 0) << "the service did not end cleanly";
}

void RunningService::start() {
  std::vector<std::string> settings = {"CONVOY_BACKEND=vector", "CONVOY_LOG=none", "CONVOY_DEADLINE_MS=60000"};
  for (const auto& [name, value] : variables_) {
    settings.insert(settings.begin(), ("CONVOY_" + name).append("=").append(value));
  }
  for (char** entry = environ; *entry; ++entry) {
    if (!std::string_view(*entry).starts_with("CONVOY_")) settings.emplace_back(*entry);
  }
  std::vector<char*> environment(settings.size() + 1);
  std::ranges::transform(settings, environment.begin(), [](std::string& setting) { return setting.data(); });
  std::string program = build_file("test/bare_service"), socket = path();
  const std::array<char*, 3> words = {program.data(), socket.data()};
  ASSERT_EQ(posix_spawn(&process_, program.c_str(), nullptr, nullptr, words.data(), environment.data()), 0);
  ASSERT_TRUE(eventually([&] { return bool(connected_to(path())); }));
}

void RunningService::kill() {
  ::kill(process_, SIGKILL);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

void RunningService::suspend() const {
  ::kill(process_, SIGSTOP);
  EXPECT_TRUE(eventually([&] {
    std::string number, name, state;
    return std::ifstream("/proc/" + std::to_string(process_) + "/stat") >> number >> name >> state && state == "T";
  }));
}

void RunningService::resume() const { ::kill(process_, SIGCONT); }

std::size_t RunningService::descriptors() const {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/" + std::to_string(process_) + "/fd"));
}

bool RunningService::memory_holds(Bytes secret) const {
  const std::string folder = "/proc/" + std::to_string(process_);
  const Descriptor memory(open((folder + "/mem").c_str(), O_RDONLY));
  EXPECT_TRUE(memory);
  std::ifstream maps(folder + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw") == std::string::npos) continue;
    const std::size_t start = std::stoull(line, nullptr, 16);
    Data contents(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start);
    const ssize_t size = pread(memory.get(), contents.data(), contents.size(), static_cast<off_t>(start));
    if (size > 0 && memmem(contents.data(), size, secret.data(), secret.size())) return true;
  }
  return false;
}

std::size_t RunningService::resident_bytes() const {
  std::size_t mapped = 0, resident = 0;
  std::ifstream("/proc/" + std::to_string(process_) + "/statm") >> mapped >> resident;
  return resident * getpagesize();
}

bool is_readable(const Descriptor& socket) { return convoy::test::is_readable(socket.get()); }

std::optional<Data> next_message(const Descriptor& socket) {
  pollfd readable{socket.get(), POLLIN};
  EXPECT_EQ(poll(&readable, 1, kPatienceMilliseconds), 1);
  static thread_local Data buffer(service::kMostMessageBytes);
  const service::Received received = service::receive_message(socket.get(), buffer);
  if (received.kind != service::Received::Kind::kMessage) return std::nullopt;
  return Data(buffer.data(), buffer.data() + received.size);
}

RawClient::RawClient(const std::string& path, service::Hello hello)
    : connection(connected_to(path)),
      session(open_through(connection, bytes_of_message(hello))),
      welcome(next_message(session)) {}

void RawClient::open_session_through(const Descriptor& other_connection) {
  session = open_through(other_connection, bytes_of_message(service::Hello()));
  welcome = next_message(session);
}

Descriptor RawClient::open_channel() const {
  return open_through(session, bytes_of_message(Notice{.kind = Notice::Kind::kChannel}));
}

engine::Offer RawClient::consult(const engine::Workload& workload, Notice report) const {
  report.kind = Notice::Kind::kReport;
  report.workload = static_cast<std::uint32_t>(workload.id());
  EXPECT_EQ(service::send_message(session.get(), bytes_of_message(report)), 0);
  const auto message = service::read_plain<service::OfferMessage>(next_message(session).value());
  return service::read_offer(message.value()).value();
}

Data message_of(const engine::Workload& workload, engine::RequestBuffer& requests) {
  service::Message message;
  EXPECT_TRUE(service::write_requests(workload, requests, requests.size() > 1, message));
  return {message.begin(), message.end()};
}

Data known_requests(const engine::Workload& workload, std::size_t count) {
  engine::RequestBuffer requests;
  while (requests.size() < count) workload.add_known_request(0, requests);
  return message_of(workload, requests);
}

std::optional<Data> ask(const Descriptor& channel, Bytes message) {
  return service::send_message(channel.get(), message) == 0 ? next_answer(channel) : std::nullopt;
}

std::optional<Data> next_answer(const Descriptor& channel) {
  std::optional<Data> answer = next_message(channel);
  if (answer) answer->resize(answer->size() - sizeof(engine::Seconds));
  return answer;
}

Data with_the_time(Data answer) {
  std::ranges::copy(bytes_of_message(engine::now()), std::back_inserter(answer));
  return answer;
}

MockService::MockService(Script script)
    : script_(std::move(script)), listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  const sockaddr_un address = service::address_of(path());
  EXPECT_EQ(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  EXPECT_EQ(listen(listener_.get(), 8), 0);
  thread_ = std::thread([this] { serve(); });
}

MockService::~MockService() {
  is_ending_ = true;
  thread_.join();
}

void MockService::serve() {
  enum Kind { kListener, kConnection, kSession, kChannel };
  std::vector<std::pair<Kind, Descriptor>> sockets;
  sockets.emplace_back(kListener, std::move(listener_));
  Data buffer(service::kMostMessageBytes);
  while (!is_ending_) {
    std::vector<pollfd> watched;
    watched.reserve(sockets.size());
    for (const auto& [kind, socket] : sockets) watched.push_back({socket.get(), POLLIN});
    poll(watched.data(), watched.size(), 10);
    for (std::size_t i = 0; i < watched.size(); ++i) {
      const Kind kind = sockets[i].first;
      const int socket = watched[i].fd;
      if (watched[i].revents == 0) continue;
      if (kind == kListener) {
        sockets.emplace_back(kConnection, accept(socket, nullptr, nullptr));
        continue;
      }
      server::Delivery delivery = server::receive_with_descriptors(socket, buffer);
      const Bytes message = Bytes(buffer).first(delivery.received.size);
      Descriptor passed = delivery.descriptors.empty() ? Descriptor() : std::move(delivery.descriptors[0]);
      if (message.empty()) {
        sockets[i].second = Descriptor();
      } else if (kind == kChannel) {
        ++calls_;
        service::send_message(socket, script_.answer(message));
      } else if (kind == kConnection) {
        service::send_message(passed.get(), bytes_of_message(script_.welcome));
        if (script_.welcome.is_admitted) sockets.emplace_back(kSession, std::move(passed));
      } else if (passed) {
        sockets.emplace_back(kChannel, std::move(passed));
      } else if (const auto notice = service::read_notice(message); notice && notice->kind == Notice::Kind::kReport) {
        const engine::Workload& workload = *workload_with_id(notice->workload);
        service::send_message(socket, bytes_of_message(service::write_offer(workload, script_.offer)));
      }
    }
  }
}

}  // namespace convoy::test
