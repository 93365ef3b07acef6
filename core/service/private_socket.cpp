#include "core/service/private_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "core/base/cancellation.h"
#include "core/base/descriptor.h"
#include "core/base/lasting.h"
#include "core/service/protocol.h"
#include "core/service/sockets.h"

namespace convoy::service {
namespace {

using Record = PrivateSocket::Record;

// The calls of a session that was lost may still be in flight beside those of the next.
constinit Undying<std::array<Record, 2 * (kMostChannels + 1)>> records;

void release(Record& record) {
  const SocketIdentity socket{record.descriptor, record.inode.exchange(0)};
  if (socket.is_intact()) close(socket.descriptor);
  record.timer.reset();
  record.owner = 0;
}

void release_inherited() {
  const CancellationDeferred deferred;
  const int error = errno;
  for (Record& record : records.value) {
    if (const unsigned owner = record.owner; owner != 0 && owner != process_generation()) release(record);
  }
  errno = error;
}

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
  release_in_children(release_inherited);
  auto* record = std::ranges::find_if(records.value, [&](Record& each) {
    unsigned none = 0;
    return each.owner == none && each.owner.compare_exchange_strong(none, socket->generation_);
  });
  if (record == records.value.end()) return nullptr;
  socket->record_ = record;

  std::array<int, 2> pair{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair.data()) != 0) return nullptr;
  socket->identity_ = SocketIdentity::of(move_out_of_the_way(pair[0]));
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
  if (!record_ || generation_ != confirmed_process_generation()) return;
  const CancellationDeferred deferred;
  if (identity_.is_intact()) shutdown(descriptor(), SHUT_RDWR);
  release(*record_);
}

}  // namespace convoy::service
