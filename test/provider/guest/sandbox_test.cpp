// A program with one thread, under a seccomp filter that allows only the system calls that it makes without Convoy. So
// it gets no thread, driver or descriptor either. ASYNC jobs may also make those that docs/sandboxing.md lists.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <tuple>

#include "convoy/convoy.h"
#include "core/base/instruction_set.h"
#include "test/provider/applications/signing.h"
#include "test/provider/robustness/child.h"
#include "test/provider/robustness/traffic.h"
#include "test/support/callers.h"
#include "test/support/data.h"
#include "test/support/libraries.h"
#include "test/support/routes.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using SystemCalls = std::set<int>;
using Work = std::function<bool(std::size_t number)>;

// Enough for a P-256 key's first table, its wide one, and a start on the generator's.
constexpr std::size_t kLoneCalls = 1500;
constexpr int kNoSystemCall = -1;

// Shared with every child, which notes here the call that it died of.
int& forbidden_call() {
  static void* const page = mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return *static_cast<int*>(page);
}

// From now on, any other call kills the process before it is carried out.
void allow_only(const SystemCalls& allowed) {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* cause, void*) {
    forbidden_call() = cause->si_syscall;
    _exit(0);
  };
  sigaction(SIGSYS, &action, nullptr);
  std::vector<sock_filter> rules = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const int number : allowed) {
    rules.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 1));
    rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  rules.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP));
  const sock_fprog filter{static_cast<unsigned short>(rules.size()), rules.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) abort();
}

// Signs with PSS and verifies, under a key of the usual size.
Work rsa_2048(OSSL_LIB_CTX* library) {
  const std::shared_ptr<EVP_PKEY> key = rsa_pkey(rsa_key(2048), library);
  return [=](std::size_t number) {
    if (number % 16 != 0) return true;
    const OSSL_PARAM pss[] = {OSSL_PARAM_utf8_string("pad-mode", const_cast<char*>("pss"), 3), OSSL_PARAM_END};
    const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
    const Data message(100);
    Data signature(256);
    std::size_t size = signature.size();
    return EVP_DigestSignInit_ex(context.get(), nullptr, "SHA256", library, nullptr, key.get(), pss) == 1 &&
           EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1 &&
           EVP_MD_CTX_reset(context.get()) == 1 &&
           EVP_DigestVerifyInit_ex(context.get(), nullptr, "SHA256", library, nullptr, key.get(), pss) == 1 &&
           EVP_DigestVerify(context.get(), signature.data(), size, message.data(), message.size()) == 1;
  };
}

// Messages that are long enough to be routed. Without Convoy the program would use another cipher.
Work long_messages(OSSL_LIB_CTX* library) {
  const char* name = library == reference_library() ? "AES-128-GCM" : "ESTATE-TWEAES-128";
  const std::shared_ptr<EVP_CIPHER> cipher = Owned<EVP_CIPHER>(EVP_CIPHER_fetch(library, name, nullptr));
  return [=](std::size_t number) {
    const Owned<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new());
    Data text(16 + 8 * number);
    int size = static_cast<int>(text.size());
    return EVP_EncryptInit_ex2(context.get(), cipher.get(), text.data(), text.data(), nullptr) == 1 &&
           EVP_EncryptUpdate(context.get(), text.data(), &size, text.data(), size) == 1 &&
           EVP_EncryptFinal_ex(context.get(), nullptr, &size) == 1;
  };
}

// Exports a key whose point has changed since its last export, and verifies under it.
Work changed_key(OSSL_LIB_CTX* library) {
  const std::shared_ptr<EVP_PKEY> key = generate_key(library, kKeyKinds[0]);
  const Owned<EVP_PKEY> signer = generate_key(reference_library(), kKeyKinds[0]);
  const Data signature = sign_sample(reference_library(), signer.get());
  const Work verify = [=](std::size_t /*number*/) {
    return copy_key(library, key.get()) && verifies_sample(library, key.get(), signature);
  };
  EXPECT_FALSE(verify(0));
  copy_point(key.get(), signer.get());
  return verify;
}

Work ecdsa_signing(OSSL_LIB_CTX* library) {
  const std::shared_ptr<EVP_PKEY> key = generate_key(library, kKeyKinds[0]);
  return [=](std::size_t /*number*/) { return !sign_sample(library, key.get()).empty(); };
}

Work work_of(const std::string& operation, OSSL_LIB_CTX* library) {
  if (operation == "changed_key") return changed_key(library);
  if (operation == "ecdsa_sign") return ecdsa_signing(library);
  if (operation == "rsa_private") return rsa_2048(library);
  if (operation == "estate") return long_messages(library);
  const std::shared_ptr<Traffic> traffic = Traffic::of(operation, library);
  return [=](std::size_t number) { return traffic->call(number); };
}

// The operation, whether the filter is in a forked child, and whether `stats` is set.
class LoneCaller : public testing::TestWithParam<std::tuple<std::string, bool, bool>> {
 protected:
  // Runs the program to its exit, and returns the first call that it was not allowed.
  int run(bool has_convoy, const SystemCalls& allowed) {
    forbidden_call() = kNoSystemCall;
    if (has_stats) variables["STATS"] = stats;
    in_child(variables, [&] {
      const Work work = work_of(operation, has_convoy ? convoy_library() : reference_library());
      const auto in_sandbox = [&] {
        allow_only(allowed);
        const auto call = [&](std::size_t number) { EXPECT_TRUE(work(number)); };
        if (jobs > 0) in_jobs(calls, call, jobs);
        for (std::size_t number = 0; jobs == 0 && number < calls; ++number) call(number);
        if (has_convoy && calls == kLoneCalls) expect_counted();
      };
      if (!is_forked) return in_sandbox();
      ASSERT_TRUE(work(0));
      in_child(in_sandbox);
    });
    return forbidden_call();
  }

  SystemCalls needed_without_convoy() {
    SystemCalls allowed = {SYS_exit_group, SYS_brk, SYS_mmap, SYS_munmap};  // The last three are malloc's.
    for (int needed = 0; (needed = run(false, allowed)) != kNoSystemCall && allowed.insert(needed).second;) {
    }
    EXPECT_EQ(forbidden_call(), kNoSystemCall);
    if (has_stats) allowed.insert({SYS_fstat, SYS_newfstatat, SYS_write});
    return allowed;
  }

  void expect_counted() const {
    const Counted through_the_provider;
    std::uint64_t counted = 0;
    const bool has_table = operation == "ecdsa_verify" || operation == "changed_key";
    const bool has_code = operation != "estate" && best_instruction_set() >= InstructionSet::kAvx2;
    const std::string counter = has_table ? "ecdsa_verify.vector" : operation + (has_code ? ".vector" : ".cpu");
    EXPECT_EQ(convoy_counter(counter.c_str(), &counted), CONVOY_OK);
    EXPECT_GT(counted, has_table ? kLoneCalls / 2 : 0);
  }

  void TearDown() override { unlink(stats.c_str()); }

  Variables variables;
  std::size_t calls = kLoneCalls;
  std::size_t jobs = 0;
  const std::string operation = std::get<0>(GetParam());
  const bool is_forked = std::get<1>(GetParam());
  const bool has_stats = std::get<2>(GetParam());
  const std::string stats = testing::TempDir() + "convoy-stats-" + std::to_string(getpid());
};

INSTANTIATE_TEST_SUITE_P(, LoneCaller,
                         testing::Combine(testing::Values("ecdsa_verify", "ecdsa_sign", "rsa_public", "rsa_private",
                                                          "estate", "changed_key"),
                                          testing::Bool(), testing::Bool()));

TEST_P(LoneCaller, MakesNoSystemCallThatItWouldNotMakeWithoutConvoy) {
  const SystemCalls allowed = needed_without_convoy();
  EXPECT_EQ(run(true, allowed), kNoSystemCall) << "allowed were " << testing::PrintToString(allowed);
  std::ifstream written(stats);
  EXPECT_EQ(std::count(std::istreambuf_iterator<char>(written), {}, '\n'), has_stats ? 1 + is_forked : 0);
}

// As sshd's sandboxed child does. From its 16th call on, a process talks to the service.
TEST_P(LoneCaller, MakesNoneInItsFirstCallsWithAServiceEither) {
  variables["SERVICE"] = "/nonexistent/convoy.sock";
  calls = 14;
  EXPECT_EQ(run(true, needed_without_convoy()), kNoSystemCall);
}

class SandboxedJobs : public LoneCaller {};
INSTANTIATE_TEST_SUITE_P(, SandboxedJobs,
                         testing::Values(std::tuple("ecdsa_verify", false, false),
                                         std::tuple("ecdsa_sign", false, false)));

TEST_P(SandboxedJobs, MakeOnlyTheSystemCallsThatTheManualLists) {
  variables["BACKEND"] = "vector";
  jobs = 16;
  SystemCalls allowed = needed_without_convoy();
  allowed.insert({SYS_eventfd2, SYS_fcntl, SYS_read, SYS_write, SYS_close, SYS_futex, SYS_clock_gettime});
  allowed.insert(SYS_ppoll);  // The program's own, now that its jobs pause.
#ifdef SYS_poll
  allowed.insert(SYS_poll);
#endif
  EXPECT_EQ(run(true, allowed), kNoSystemCall) << "allowed were " << testing::PrintToString(allowed);
}

}  // namespace
}  // namespace convoy::test
