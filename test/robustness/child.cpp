#include "test/robustness/child.h"

#include <dirent.h>
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace convoy::test {
namespace {

constexpr unsigned kPatienceSeconds = 300;

bool are_leaks_forgiven = false;

std::size_t entries_in(const char* path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path), closedir);
  std::size_t count = 0;
  while (const dirent* entry = readdir(folder.get())) count += entry->d_name[0] == '.' ? 0 : 1;
  return count;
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

std::size_t thread_count() { return entries_in("/proc/self/task"); }
std::size_t descriptor_count() { return entries_in("/proc/self/fd"); }

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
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
