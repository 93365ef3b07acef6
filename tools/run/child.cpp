#include "tools/run/child.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <system_error>

namespace convoy::tools {
namespace {

pid_t spawn(std::vector<std::string> command, const sigset_t& blocked) {
  std::vector<char*> words(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], nullptr, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  return child;
}

// Collects every process that has ended, the program's orphans included.
std::optional<Ending> reap(pid_t child) {
  std::optional<Ending> ending;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != child) continue;
    ending = WIFSIGNALED(status) ? Ending{128 + WTERMSIG(status), WTERMSIG(status)} : Ending{WEXITSTATUS(status)};
  }
  if (ending) ending->has_survivors = ended == 0;
  return ending;
}

}  // namespace

Ending run_to_end(const std::vector<std::string>& command) {
  sigset_t awaited, inherited;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
    sigaddset(&awaited, number);
  }
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &awaited, &inherited);
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const pid_t child = spawn(command, inherited);
  for (siginfo_t arrived{};;) {
    if (sigwaitinfo(&awaited, &arrived) < 0) continue;
    if (arrived.si_signo == SIGCHLD) {
      if (const auto ending = reap(child)) return *ending;
    } else if (arrived.si_code != SI_KERNEL || arrived.si_signo == SIGHUP) {  // A terminal's keys signal both of us.
      kill(child, arrived.si_signo);
    }
  }
}

void end_likewise(const Ending& ending) {
  if (ending.signal != 0) {
    prctl(PR_SET_DUMPABLE, 0);  // The program's core file is the one that matters.
    std::signal(ending.signal, SIG_DFL);
    raise(ending.signal);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, ending.signal);
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  }
  std::exit(ending.exit_status);
}

}  // namespace convoy::tools
