#include "provider/runtime/live/segment.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace convoy::runtime::live {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* step) { throw std::system_error(errno, std::generic_category(), step); }

// Processes of different versions run side by side after an upgrade, so each layout has its own file.
std::string ending_of_names() {
  return ".v" + std::to_string(kVersion) + "." + std::to_string(kOperations) + "." + std::to_string(kRoutes) + "." +
         std::to_string(kOutcomes);
}

std::string name_for(uid_t user) { return "user-" + std::to_string(user) + ending_of_names(); }

// Null if the segment is not of this owner and this layout, or may not be attached.
Segment* attach(int id, uid_t owner, int flags) {
  shmid_ds status{};
  if (shmctl(id, IPC_STAT, &status) != 0) return nullptr;
  errno = EINVAL;
  if (status.shm_segsz != sizeof(Segment) || status.shm_perm.cuid != owner) return nullptr;
  void* address = shmat(id, nullptr, flags);
  return reinterpret_cast<std::intptr_t>(address) == -1 ? nullptr : static_cast<Segment*>(address);
}

// A file in the folder. Its one line has a segment's id and token.
class NameFile {
 public:
  struct Line {
    int id;
    std::uint64_t token;
  };

  // Others may write to the folder, so this follows no link and waits for no pipe.
  NameFile(const fs::path& path, int flags)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0644)) {
    if (descriptor_ < 0) fail("cannot open the file");
    fstat(descriptor_, &status_);
  }
  NameFile(const NameFile&) = delete;
  ~NameFile() {
    flock(descriptor_, LOCK_UN);  // Another thread may have forked meanwhile.
    close(descriptor_);
  }

  uid_t owner() const { return status_.st_uid; }
  bool is_own() const { return S_ISREG(status_.st_mode) && status_.st_nlink == 1 && owner() == geteuid(); }

  std::optional<Line> read() const {
    char text[64] = {};
    Line line{};
    const bool is_read = S_ISREG(status_.st_mode) && pread(descriptor_, text, sizeof text - 1, 0) > 0;
    return is_read && std::sscanf(text, kFormat, &line.id, &line.token) == 2 ? std::optional(line) : std::nullopt;
  }

  // Null unless the line names a segment of the file's owner.
  Segment* segment(Line line, int flags) const {
    Segment* found = attach(line.id, owner(), flags);
    if (!found || found->token == line.token) return found;
    shmdt(found);
    errno = EINVAL;
    return nullptr;
  }

  bool write(Line line) const {
    char text[64];
    const int size = std::snprintf(text, sizeof text, kFormat, line.id, line.token);
    rlimit limit{};
    errno = EFBIG;  // A write beyond the limit would raise SIGXFSZ.
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof text && ftruncate(descriptor_, 0) == 0 &&
           fchmod(descriptor_, 0644) == 0 && pwrite(descriptor_, text, size, 0) == size;
  }

  // Anyone who can read the file can hold its lock, so this goes on without it in the end.
  void lock() const {
    constexpr int kMostTries = 250;
    for (int tries = 0; tries < kMostTries && flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  }

 private:
  static constexpr const char* kFormat = "shmid %d token %" PRIx64 "\n";

  const int descriptor_;
  struct stat status_ {};
};

// Stands for the top folder of the mount that holds the file, or would hold it, and for where that is mounted. Two
// processes that get the same number see the same files there. On a kernel that does not mark mounts, any folder is a
// top.
std::uint64_t mount_of(const fs::path& file) {
  std::error_code hidden;
  for (fs::path folder = weakly_canonical(file.parent_path(), hidden); !folder.empty(); folder = folder.parent_path()) {
    struct statx status {};
    const bool exists = statx(AT_FDCWD, folder.c_str(), 0, STATX_INO, &status) == 0;
    const bool is_inside = (status.stx_attributes_mask & ~status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
    if (folder.has_relative_path() && (!exists || is_inside)) continue;
    const std::uint64_t device = makedev(status.stx_dev_major, status.stx_dev_minor);
    return std::hash<std::string>()(std::to_string(device) + ":" + std::to_string(status.stx_ino) + folder.native());
  }
  return 0;
}

// A process in a chroot, or with mounts of its own, cannot tell whether the file is gone.
bool is_orphan(const Segment& segment) {
  if (segment.mount == 0 || segment.mount != mount_of(segment.file.get())) return false;
  try {
    const std::optional<NameFile::Line> line = NameFile(segment.file.get(), O_RDONLY).read();
    return !line || line->token != segment.token;
  } catch (const std::system_error& error) {
    return error.code() == std::errc::no_such_file_or_directory;
  }
}

// Removing a file leaves its segment, and the system has room for only so many.
void remove_orphans() {
  shm_info totals{};
  const int last = shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&totals));
  for (int index = 0; index <= last; ++index) {
    shmid_ds status{};
    const int id = shmctl(index, SHM_STAT, &status);
    if (id < 0 || status.shm_nattch > 0) continue;
    const std::unique_ptr<const Segment, Detach> segment(attach(id, geteuid(), SHM_RDONLY));
    if (segment && segment->magic == Segment::kMagic && is_orphan(*segment)) remove_segment(id);
  }
}

void share_as(const fs::path& folder, int id) {
  struct stat readers {};
  shmid_ds status{};
  if (stat(folder.c_str(), &readers) != 0 || shmctl(id, IPC_STAT, &status) != 0) return;
  status.shm_perm.gid = readers.st_gid;
  status.shm_perm.mode = 0600 | (readers.st_mode & 0044);
  shmctl(id, IPC_SET, &status);
}

Segment& make_segment(const fs::path& path, const NameFile& file) {
  const std::uint64_t token = std::chrono::system_clock::now().time_since_epoch().count();
  const int id = shmget(IPC_PRIVATE, sizeof(Segment), IPC_CREAT | 0600);
  if (id < 0) fail("cannot make a segment of shared memory");
  share_as(path.parent_path(), id);
  if (Segment* segment = attach(id, geteuid(), 0)) {
    segment->token = token;
    segment->file.set(path.native());
    segment->mount = mount_of(path);
    if (file.write({id, token})) {
      segment->magic = Segment::kMagic;  // Any sooner, and another process could take it for an orphan.
      return *segment;
    }
    shmdt(segment);
  }
  const int error = errno;
  remove_segment(id);
  throw std::system_error(error, std::generic_category(), "cannot record a segment of shared memory");
}

}  // namespace

Segment& attach_own_segment(const fs::path& folder) {
  std::error_code told_by_the_file;
  create_directories(folder, told_by_the_file);
  const fs::path path = folder / name_for(geteuid());
  const NameFile file(path, O_RDWR | O_CREAT);
  if (!file.is_own()) throw std::runtime_error(path.filename().native() + " is not this user's own file");
  const auto existing = [&] {
    const std::optional<NameFile::Line> line = file.read();
    Segment* segment = line ? file.segment(*line, 0) : nullptr;
    if (line && !segment && errno == ENOMEM) fail("cannot attach the shared memory");  // It still serves others.
    if (segment) share_as(folder, line->id);  // The folder's mode may have changed.
    return segment;
  };
  if (Segment* segment = existing()) return *segment;
  remove_orphans();
  file.lock();
  if (Segment* segment = existing()) return *segment;
  return make_segment(path, file);
}

Attached attach_segment_of(const fs::path& file) {
  const NameFile named(file, O_RDONLY);
  const std::optional<NameFile::Line> line = named.read();
  if (!line) throw std::runtime_error("it is damaged, or not Convoy's");
  if (!file.native().ends_with(ending_of_names())) throw std::runtime_error("another version of Convoy wrote it");
  // One for each user, so that nobody can have a segment counted twice, or fill the reader's memory with thousands.
  if (file.filename() != name_for(named.owner())) throw std::runtime_error("it is a copy, or has changed its owner");
  if (const Segment* segment = named.segment(*line, SHM_RDONLY)) return {line->id, {segment, {}}};
  if (errno == EACCES) fail("cannot attach its shared memory");
  throw std::runtime_error("its shared memory is gone, or is in another container");
}

bool is_attached(int id) {
  shmid_ds status{};
  return shmctl(id, IPC_STAT, &status) == 0 && status.shm_nattch > 0;
}

void remove_segment(int id) { shmctl(id, IPC_RMID, nullptr); }

}  // namespace convoy::runtime::live
