#include "core/service/server/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/file.h>
#include <sys/socket.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "core/service/server/passed_sockets.h"
#include "core/service/sockets.h"

namespace convoy::server {
namespace {

constexpr int kPassedSocket = 3;

// As sd_listen_fds(3) describes it.
bool was_passed_a_socket() {
  const char* process = secure_getenv("LISTEN_PID");
  const char* count = secure_getenv("LISTEN_FDS");
  if (!process || !count || process != std::to_string(getpid())) return false;
  if (std::strcmp(count, "1") != 0) throw std::runtime_error("the service takes one socket from systemd");
  return true;
}

gid_t group_named(const std::string& name) {
  if (const group* entry = getgrnam(name.c_str())) return entry->gr_gid;
  gid_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error == std::errc() && *end == '\0' && number != static_cast<gid_t>(-1)) return number;
  throw std::runtime_error("there is no group " + name);
}

Descriptor new_socket() {
  return Descriptor(checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot make a socket"));
}

// Nothing else is ever removed.
void remove_dead_socket(const std::string& path) {
  struct stat file {};
  if (lstat(path.c_str(), &file) != 0) return;
  if (!S_ISSOCK(file.st_mode)) throw std::runtime_error(path + " exists, and is not a socket");
  const sockaddr_un address = service::address_of(path);
  const Descriptor probe = new_socket();
  if (connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno != ECONNREFUSED) {
    throw std::runtime_error(path + " is in use by another program");
  }
  checked(unlink(path.c_str()), "cannot remove the old socket " + path);
}

std::vector<gid_t> groups_of_peer(int connection) {
  socklen_t size = 0;
  getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) != 0) groups.clear();
  return groups;
}

}  // namespace

Listener::Listener(const std::string& path, const std::string& group) {
  if (was_passed_a_socket()) {
    adopt(kPassedSocket);
  } else {
    if (path.empty()) throw std::runtime_error("name the socket with --socket PATH");
    path_ = std::filesystem::absolute(path);
    bind_and_listen(group);
  }
  checked(stat(path_.c_str(), &file_), "cannot see who owns " + path_);
}

Listener::~Listener() {
  struct stat now {};
  const bool is_ours = has_made_file_ && lstat(path_.c_str(), &now) == 0 && now.st_ino == file_.st_ino;
  if (is_ours) unlink(path_.c_str());
}

void Listener::adopt(int socket) {
  socket_ = Descriptor(socket);
  sockaddr_un address{};
  socklen_t size = sizeof address;
  if (socket_option(socket, SO_DOMAIN) != AF_UNIX || socket_option(socket, SO_TYPE) != SOCK_SEQPACKET ||
      socket_option(socket, SO_ACCEPTCONN) != 1 ||
      getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0 || address.sun_path[0] != '/') {
    throw std::runtime_error("the socket unit must have ListenSequentialPacket with a path, and Accept=no");
  }
  path_.assign(address.sun_path, strnlen(address.sun_path, sizeof address.sun_path));
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  fcntl(socket, F_SETFL, O_NONBLOCK);
}

// A lock on the folder keeps two services that start together from each removing the other's socket. Anyone can hold
// that lock, so it is waited for only briefly.
void Listener::bind_and_listen(const std::string& group) {
  if (path_.size() > service::kLongestPath) throw std::runtime_error("a socket's whole path has at most 107 bytes");
  const gid_t group_id = group.empty() ? getegid() : group_named(group);
  const std::string problem = "cannot listen on " + path_;
  const Descriptor folder(open(std::filesystem::path(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  for (int tries = 0; folder && tries < 100 && flock(folder.get(), LOCK_EX | LOCK_NB) != 0; ++tries) usleep(10'000);
  remove_dead_socket(path_);

  socket_ = new_socket();
  const sockaddr_un address = service::address_of(path_);
  const mode_t mask = umask(0117);
  const int bound = bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  umask(mask);
  checked(bound, problem);
  has_made_file_ = true;
  if (!group.empty())
    checked(lchown(path_.c_str(), static_cast<uid_t>(-1), group_id), "cannot give " + path_ + " to the group " + group);
  checked(listen(socket_.get(), SOMAXCONN), problem);
}

// The file's mode may have been widened, so it is not relied on. Its owner and group may have been changed on purpose.
Listener::Peer Listener::peer_of(int connection) const {
  ucred peer{.uid = static_cast<uid_t>(-1)};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return {peer.uid, false};
  struct stat file {};
  if (lstat(path_.c_str(), &file) != 0 || file.st_ino != file_.st_ino || !S_ISSOCK(file.st_mode)) file = file_;
  return {peer.uid, peer.uid == 0 || peer.uid == file.st_uid || peer.gid == file.st_gid ||
                        std::ranges::count(groups_of_peer(connection), file.st_gid) > 0};
}

}  // namespace convoy::server
