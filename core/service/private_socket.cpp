#include "core/service/private_socket.h"

#include <pthread.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/base/cancellation.h"
#include "core/base/descriptor.h"
#include "core/service/protocol.h"
#include "core/service/sockets.h"

namespace convoy::service {
namespace {

using Record = PrivateSocket::Record;

// The calls of a session that was lost may still be in flight beside those of the next.
std::array<Record, 2 * (kMostChannels + 1)> records;
std::atomic<bool> has_records{false};

void release(Record& record) {
  const SocketIdentity socket{record.descriptor, record.inode.exchange(0)};
  if (socket.is_intact()) {
    close(socket.descriptor);
    if (itimerspec unused; record.timer >= 0 && timerfd_gettime(record.timer, &unused) == 0) close(record.timer);
  }
  record.is_taken = false;
}

void release_all() {
  if (!has_records.exchange(false)) return;
  const CancellationDeferred deferred;
  const int error = errno;
  for (Record& record : records) {
    if (record.is_taken) release(record);
  }
  errno = error;
}

[[maybe_unused]] const int kClosingAfterFork = pthread_atfork(nullptr, nullptr, release_all);

}  // namespace

SocketIdentity SocketIdentity::of(int descriptor) {
  struct stat status {};
  return {descriptor, fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0};
}

std::unique_ptr<PrivateSocket> PrivateSocket::open(const SocketIdentity& carrier, Bytes message, int& error) {
  error = EPIPE;
  if (!carrier.is_intact()) return nullptr;
  error = EMFILE;
  std::unique_ptr<PrivateSocket> socket(new PrivateSocket);
  has_records = true;
  auto* record =
      std::ranges::find_if(records, [](Record& each) { return !each.is_taken && !each.is_taken.exchange(true); });
  if (record == records.end()) return nullptr;
  socket->record_ = record;

  std::array<int, 2> pair{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair.data()) != 0) return nullptr;
  socket->identity_ = SocketIdentity::of(move_out_of_the_way(pair[0]));
  record->timer = -1;
  record->descriptor = socket->descriptor();
  record->inode = socket->identity_.inode;
  if (socket->descriptor() >= 0) {
    error = send_message(carrier.descriptor, message, pair[1]);
  }
  close(pair[1]);
  return error == 0 ? std::move(socket) : nullptr;
}

// The shutdown reaches the service even if a child that was forked as the socket was made has a copy.
PrivateSocket::~PrivateSocket() {
  if (!record_ || process_ != getpid()) return;
  const CancellationDeferred deferred;
  if (identity_.is_intact()) shutdown(descriptor(), SHUT_RDWR);
  release(*record_);
}

int PrivateSocket::timer() {
  if (record_->timer < 0) record_->timer = move_out_of_the_way(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  return record_->timer;
}

}  // namespace convoy::service
