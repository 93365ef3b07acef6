#include "test/provider/robustness/child.h"

#include <dirent.h>
#include <malloc.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "test/support/callers.h"

namespace convoy::test {
namespace {

constexpr unsigned kPatienceSeconds = 300;

bool are_leaks_forgiven = false;

std::vector<int> numbers_in(const char* path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path), closedir);
  std::vector<int> numbers;
  while (const dirent* entry = readdir(folder.get())) {
    if (entry->d_name[0] != '.') numbers.push_back(std::stoi(entry->d_name));
  }
  return numbers;
}

}  // namespace

void in_child(const Variables& variables, const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(kPatienceSeconds);
    for (const auto& [name, value] : variables) setenv(("CONVOY_" + name).c_str(), value.c_str(), 1);
    EXPECT_NO_THROW(body());
    exit_child();
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_TRUE(WIFEXITED(status)) << "the child ended by signal " << WTERMSIG(status);
  ASSERT_EQ(WEXITSTATUS(status), 0);
}

void exit_child() { std::exit(testing::Test::HasFailure() ? 1 : 0); }

void forgive_leaks() { are_leaks_forgiven = true; }

std::set<std::string> convoy_threads() {
  std::set<std::string> folders;
  for (const int thread : numbers_in("/proc/self/task")) {
    const std::string folder = "/proc/self/task/" + std::to_string(thread);
    std::string name;
    if (std::ifstream(folder + "/comm") >> name && name == "convoy") folders.insert(folder);
  }
  return folders;
}

std::set<int> open_descriptors() {
  std::set<int> open;
  for (const int descriptor : numbers_in("/proc/self/fd")) {
    // By name, since another thread may be closing it. The listing's own descriptor has been closed by now.
    const std::string name = "/proc/self/fd/" + std::to_string(descriptor);
    struct stat status {};
    if (stat(name.c_str(), &status) == 0 && !S_ISCHR(status.st_mode)) open.insert(descriptor);
  }
  return open;
}

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

DescriptorsLeft::DescriptorsLeft(rlim_t count) {
  in_jobs(1, [](std::size_t) {});  // Its first use raises the limit.
  getrlimit(RLIMIT_NOFILE, &usual_);
  const int lowest_free = dup(STDERR_FILENO);
  close(lowest_free);
  const rlimit lowered{lowest_free + count, usual_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &lowered);
}

ThreadsForbidden::ThreadsForbidden() {
  pthread_getattr_default_np(&usual_);
  pthread_attr_t impossible;
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  pthread_setattr_default_np(&impossible);
}

ThreadsForbidden::~ThreadsForbidden() { pthread_setattr_default_np(&usual_); }

}  // namespace convoy::test

// LeakSanitizer asks this at exit.
extern "C" int __lsan_is_turned_off() { return convoy::test::are_leaks_forgiven ? 1 : 0; }
