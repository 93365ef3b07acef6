// The service, facing clients that break its rules or its limits.
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <chrono>

#include "core/algorithms.h"
#include "core/estate/workload.h"
#include "core/p256/workload.h"
#include "core/rsa/workload.h"
#include "core/service/server/limits.h"
#include "test/core/service/rig.h"
#include "test/support/callers.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {
namespace {

using rsa::RsaKind;
using rsa::RsaWorkload;
using service::bytes_of_message;
using service::ItemHead;
using service::Notice;
using service::RequestsHead;

const Data kValid = {0, 1, 0, 0, 0};
const Data kRefused = {static_cast<std::uint8_t>(engine::Outcome(engine::Reason::kUnsupported).index() + 1)};
constexpr std::size_t kKeyOffset = sizeof(RequestsHead) + sizeof(ItemHead);

const RsaWorkload& signing() { return *RsaWorkload::of(RsaKind::kPrivate, 1024); }

template <class Plain>
Data changed(Data message, std::size_t offset, Plain value) {
  std::memcpy(message.data() + offset, &value, sizeof value);
  return message;
}

// A private operation on 7, under a key whose serial is 1.
Data signing_under(const RsaTestKey& numbers) {
  engine::RequestBuffer requests;
  const auto key = rsa::RsaKey::make_private(numbers.numbers());
  EXPECT_TRUE(add_rsa_private(requests, key, Data{7}, Data(key->bytes(), 9)));
  return changed(message_of(*RsaWorkload::of(RsaKind::kPrivate, *key), requests), kKeyOffset - 8, std::uint64_t{1});
}

class Server : public testing::Test {
 protected:
  Server() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }

  // Whatever a test has done, another client is still served, by a device that was never set aside.
  ~Server() override {
    const RawClient other(service_.path());
    const Descriptor channel = other.open_channel();
    EXPECT_EQ(ask(channel, verification_), kValid);
    EXPECT_EQ(ask(channel, known_requests(signing())).value_or(Data()).size(), 129);
  }

  RunningService service_;
  const RawClient client_{service_.path()};
  const Data verification_ = known_requests(p256::p256_verify());
};

TEST(ServiceMessages, EveryWorkloadsKnownRequestsArriveWholeAndAreAdmitted) {
  const auto read_key = [](const engine::Workload& workload, std::uint64_t, Bytes key) {
    return workload.read_key(key);
  };
  for (const engine::Workload* workload : all_workloads()) {
    const auto* rsa = RsaWorkload::from(*workload);
    if (rsa && rsa->class_bits() > 3072) continue;  // Their keys take long to make.
    engine::RequestBuffer sent, received;
    workload->add_known_request(0, sent);
    const auto read = service::read_requests(message_of(*workload, sent), read_key, received);
    ASSERT_TRUE(read && read->workload == workload) << workload->traits().name;
    ASSERT_EQ(read->are_admitted, !workload->traits().stays_on_cpu) << workload->traits().name;
    if (!read->are_admitted) continue;
    const bool is_blinded = rsa && rsa->kind() == RsaKind::kPrivate;
    const std::size_t kept = sent[0].request.size() / (is_blinded ? 2 : 1);
    EXPECT_EQ(to_hex(received[0].request.first(kept)), to_hex(sent[0].request.first(kept)));
    EXPECT_EQ(to_hex(received[0].request) != to_hex(sent[0].request), is_blinded);
  }
}

TEST(ServiceMessages, PublicOperationUnderAPrivateKeyCarriesNoSecret) {
  const auto key = rsa::RsaKey::make_private(rsa_key(1024).numbers());
  engine::RequestBuffer requests;
  ASSERT_TRUE(add_rsa_public(requests, key, Data{7}));
  EXPECT_EQ(message_of(*RsaWorkload::of(RsaKind::kPublic, *key), requests).size(), kKeyOffset + 128 + 8 + 128);
}

TEST(ServiceMessages, EstatesPaddingIsNotTheClientsToChoose) {
  const auto& sealing = estate::EstateWorkload::of({CONVOY_ESTATE_TWEAES_128, false}, 0);
  engine::RequestBuffer requests;
  sealing.add_known_request(1, requests);
  const engine::Item item = requests[0];
  const std::string clean = to_hex(item.request);
  item.request.back() = item.request_as<estate::EstateRequest>().tag[0] = item.request.front() = 1;
  EXPECT_TRUE(sealing.admit(item));
  EXPECT_EQ(to_hex(item.request), clean);
}

TEST_F(Server, ClosesAChannelThatBreaksTheProtocol) {
  const Data array = known_requests(p256::p256_verify(), 2);
  Data longer = verification_;
  longer.push_back(0);
  for (const Data& message :
       {Data{1}, Data(verification_.begin(), verification_.end() - 1), longer,
        changed(verification_, offsetof(RequestsHead, workload), std::uint16_t{511}),
        changed(verification_, offsetof(RequestsHead, count), 0), changed(array, offsetof(RequestsHead, count), -1),
        changed(array, offsetof(RequestsHead, is_array_piece), std::uint16_t{0}),
        changed(verification_, sizeof(RequestsHead) + offsetof(ItemHead, request_size), -1),
        changed(verification_, sizeof(RequestsHead) + offsetof(ItemHead, result_size), 1 << 30),
        Data(service::kMostMessageBytes + 1)}) {
    EXPECT_EQ(ask(client_.open_channel(), message), std::nullopt) << to_hex(Bytes(message).first(1));
  }
}

TEST_F(Server, ClosesASessionThatBreaksTheProtocolAndItsChannelsWithIt) {
  const Notice reports[] = {{},
                            {.kind = Notice::Kind::kReport, .workload = 511},
                            {.kind = Notice::Kind::kReport, .used_cores = std::nan("")}};
  for (const Notice& report : reports) {
    const RawClient client(service_.path());
    const Descriptor channel = client.open_channel();
    EXPECT_EQ(ask(client.session, bytes_of_message(report)), std::nullopt);
    EXPECT_EQ(next_message(channel), std::nullopt);
  }
}

TEST_F(Server, TakesNoDescriptorButOneEndOfAPair) {
  const Descriptor file(open("/dev/null", O_RDONLY)), unconnected(socket(AF_UNIX, SOCK_SEQPACKET, 0));
  for (const int passed : {file.get(), unconnected.get(), client_.connection.get()}) {
    const RawClient client(service_.path());
    service::send_message(client.session.get(), bytes_of_message(Notice{.kind = Notice::Kind::kChannel}), passed);
    EXPECT_EQ(next_message(client.session), std::nullopt);
  }
}

TEST_F(Server, TellsAClientOfAnotherVersionItsOwn) {
  const RawClient newer(service_.path(), {.version = service::kVersion + 1});
  const auto welcome = service::read_plain<service::Welcome>(newer.welcome.value()).value();
  EXPECT_EQ(welcome.greeting.version, service::kVersion);
  EXPECT_FALSE(welcome.is_admitted);
  EXPECT_EQ(next_message(newer.session), std::nullopt);
}

TEST_F(Server, RefusesRequestsThatWouldFailADevicesCheck) {
  const Data good = signing_under(rsa_key(1024));
  const std::size_t input = kKeyOffset + signing().key_bytes();
  for (const Data& message : {changed(good, input + 124, -1), changed(good, kKeyOffset + 200, 1),
                              changed(verification_, verification_.size() - 4, 5)}) {
    const RawClient client(service_.path());
    EXPECT_EQ(ask(client.open_channel(), message), kRefused);
  }
  const Descriptor channel = client_.open_channel();
  const auto right = ask(channel, good);
  ASSERT_EQ(right.value().size(), 129);
  EXPECT_EQ(ask(channel, changed(good, input + 128, std::array<char, 128>{})), right) << "a blinding value of 0";

  const RawClient forger(service_.path());
  for (int i = 0; i < 2; ++i) EXPECT_EQ(ask(forger.open_channel(), signing_under(key_with_a_false_prime()))->size(), 1);
}

TEST_F(Server, OneSessionsSerialsMeanNothingInAnother) {
  const Data mine = signing_under(rsa_key(1024));
  const auto answer = ask(client_.open_channel(), mine);
  ASSERT_EQ(answer.value().size(), 129);
  const RawClient thief(service_.path());
  const Data without_secrets = changed(mine, kKeyOffset + 136, std::array<char, 320>{});
  EXPECT_EQ(ask(thief.open_channel(), without_secrets), kRefused);
  EXPECT_NE(ask(thief.open_channel(), signing_under(rsa_key(1024, 17))), answer);
}

TEST_F(Server, ProcessOfTheSameProgramMustAlsoBringTheWholeKey) {
  const Data mine = signing_under(rsa_key(1024));
  const auto answer = ask(client_.open_channel(), mine);
  RawClient sibling(service_.path());
  sibling.open_session_through(client_.connection);
  EXPECT_EQ(ask(sibling.open_channel(), changed(mine, kKeyOffset + 136, std::array<char, 320>{})), kRefused);
  EXPECT_EQ(ask(sibling.open_channel(), mine), answer);
}

TEST_F(Server, ServesAnyNumberOfKeysInBoundedMemory) {
  const Descriptor channel = client_.open_channel();
  const Data message = known_requests(*RsaWorkload::of(RsaKind::kPublic, 2048));
  std::uint64_t serial = 0;
  const auto use_new_keys = [&](std::size_t count) {
    for (const std::uint64_t end = serial + count; serial < end; ++serial) {
      const Data under_another_modulus = changed(changed(message, kKeyOffset - 8, serial), kKeyOffset + 8, serial);
      ASSERT_EQ(ask(channel, under_another_modulus).value().size(), 257);
    }
  };
  use_new_keys(2 * server::kSessionKeys);
  const std::size_t before = service_.resident_bytes();
  use_new_keys(kIsSanitized ? 0 : 3000);
  EXPECT_LT(service_.resident_bytes(), before + (1 << 20));
}

// A service's best time for the message, which depends on the processor and on the sanitizers.
std::chrono::milliseconds time_to_answer(const Data& message) {
  const RunningService service;
  const RawClient client(service.path());
  const Descriptor channel = client.open_channel();
  auto best = std::chrono::steady_clock::duration::max();
  for (int round = 0; round < 4; ++round) {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(ask(channel, message));
    best = std::min(best, std::chrono::steady_clock::now() - start);
  }
  return std::chrono::ceil<std::chrono::milliseconds>(best);
}

// Each flood is worth twice the deadline. The second has an exponent that makes each request six times as dear.
TEST(ServiceLimits, FloodIsHandedBackWhileAnotherClientIsServed) {
  const RsaWorkload& dear = *RsaWorkload::of(RsaKind::kPublic, 8192);
  engine::RequestBuffer requests;
  const auto key = rsa::RsaKey::make_public(rsa_key(8192, kLargestExponent).numbers());
  while (requests.size() < service::most_requests(dear)) ASSERT_TRUE(add_rsa_public(requests, key, Data{7}));
  EXPECT_NEAR(dear.relative_cost(requests[0]), 5.5, 0.5);
  const RsaWorkload& usual = *RsaWorkload::of(RsaKind::kPrivate, 3072);

  for (const Data& piece : {known_requests(usual, service::most_requests(usual)), message_of(dear, requests)}) {
    const RunningService service(Variables{{"DEADLINE_MS", std::to_string(100 * time_to_answer(piece).count())}});
    const RawClient flooder(service.path()), other(service.path());
    const Descriptor lone = other.open_channel();
    ASSERT_TRUE(ask(lone, piece));
    std::vector<Descriptor> flood(200);
    for (Descriptor& channel : flood) channel = flooder.open_channel();
    for (const Descriptor& channel : flood) ASSERT_EQ(service::send_message(channel.get(), piece), 0);
    EXPECT_EQ(ask(lone, known_requests(p256::p256_verify())), kValid);
    const auto is_handed_back = [](const Descriptor& channel) { return next_message(channel).value().front() != 0; };
    const auto handed_back = std::ranges::count_if(flood, is_handed_back);
    EXPECT_TRUE(handed_back > 100 && handed_back < 200) << handed_back;
  }
}

// Closing the channel closes the lingering socket that is unread in it.
TEST_F(Server, IsNotHeldUpByADescriptorThatTakesLongToClose) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const Descriptor deaf(socket(AF_INET, SOCK_STREAM, 0));
  Descriptor lingering(socket(AF_INET, SOCK_STREAM, 0));
  ASSERT_EQ(bind(deaf.get(), any, size) | listen(deaf.get(), 1) | getsockname(deaf.get(), any, &size), 0);
  ASSERT_EQ(connect(lingering.get(), any, size), 0);
  for (const Data block(1 << 16); send(lingering.get(), block.data(), block.size(), MSG_DONTWAIT) > 0;) {
  }
  const linger for_an_hour{1, 3600};
  ASSERT_EQ(setsockopt(lingering.get(), SOL_SOCKET, SO_LINGER, &for_an_hour, sizeof for_an_hour), 0);

  service_.suspend();
  const Descriptor channel = client_.open_channel();
  ASSERT_EQ(service::send_message(channel.get(), Data{1}), 0);
  ASSERT_EQ(service::send_message(channel.get(), Data{1}, lingering.get()), 0);
  lingering = Descriptor();
  service_.resume();
  EXPECT_EQ(next_message(channel), std::nullopt);
  for (int i = 0; i < 20; ++i) ASSERT_EQ(ask(client_.open_channel(), verification_), kValid);
}

TEST_F(Server, CutsOffAClientThatOpensTooManyChannelsOrReadsNoAnswers) {
  std::vector<Descriptor> channels(server::kSessionChannels + 1);
  for (Descriptor& channel : channels) channel = client_.open_channel();
  EXPECT_EQ(next_message(client_.session), std::nullopt);

  const RawClient deaf(service_.path());
  const Notice report{.kind = Notice::Kind::kReport};
  EXPECT_TRUE(eventually([&] {
    int error = 0;
    while (error == 0) error = service::send_message(deaf.session.get(), bytes_of_message(report));
    return error != EAGAIN;
  }));
}

TEST_F(Server, HoldsAThousandClientsAndKeepsNothingOfThem) {
  const auto serve_a_thousand = [&] {
    std::vector<std::pair<RawClient, Descriptor>> clients;
    while (clients.size() < 1000) {
      RawClient client(service_.path());
      Descriptor channel = client.open_channel();
      clients.emplace_back(std::move(client), std::move(channel));
    }
    for (const auto& [client, channel] : clients) ASSERT_EQ(service::send_message(channel.get(), verification_), 0);
    for (const auto& [client, channel] : clients) ASSERT_EQ(next_answer(channel), kValid);
  };
  if (geteuid() != 0) return serve_a_thousand();
  ASSERT_EQ(ask(client_.open_channel(), verification_), kValid);
  const std::size_t before = service_.descriptors();
  serve_a_thousand();
  EXPECT_TRUE(eventually([&] { return service_.descriptors() <= before; }));
}

TEST_F(Server, OffersTheLoadOfAllItsClientsUntilTheyStopOrLeave) {
  const Notice report{.callers = 1, .calls_per_second = 100, .saved_cores = 0.25, .used_cores = 0.5};
  std::vector<RawClient> clients;
  while (clients.size() < 8) clients.emplace_back(service_.path());
  engine::Offer offer;
  ASSERT_TRUE(eventually([&] {
    for (const RawClient& client : clients) offer = client.consult(signing(), report);
    return offer.host.callers == 8;
  }));
  EXPECT_EQ(offer.device_name, "vector lanes");
  EXPECT_EQ(offer.host.calls_per_second, 800);
  EXPECT_EQ(offer.host.used_cores, 6);
  EXPECT_GT(offer.core_time, 0);
  clients.erase(clients.begin() + 4, clients.end());
  EXPECT_TRUE(eventually([&] { return client_.consult(signing()).host.callers == 0; }));

  const auto& sealing = estate::EstateWorkload::of({CONVOY_ESTATE_TWEAES_128, false}, 0);
  EXPECT_EQ(client_.consult(sealing).refusal, engine::Reason::kNoDevice);
}

TEST_F(Server, NoReportsAddUpToAnOfferThatAClientWouldRefuse) {
  const Notice wild{
      .callers = ~0ULL, .calls_per_second = 1e12, .saved_cores = 1e12, .interval = 1e12, .used_cores = 1e12};
  const RawClient first(service_.path()), second(service_.path());
  EXPECT_TRUE(eventually([&] {
    first.consult(signing(), wild);
    return second.consult(signing(), wild).host.callers == 2 * service::kMostChannels;
  }));
  EXPECT_LE(client_.consult(signing()).host.calls_per_second * server::kUserSockets, 1e11);
}

TEST(ServiceSettings, OperationThatTheServiceDoesNotAllowIsHandedBack) {
  const RunningService service(Variables{{"OPERATIONS", "ecdsa_verify"}});
  const RawClient client(service.path());
  EXPECT_EQ(client.consult(signing()).refusal, engine::Reason::kNoDevice);
  EXPECT_EQ(ask(client.open_channel(), known_requests(signing())), kRefused);
  EXPECT_EQ(ask(client.open_channel(), known_requests(p256::p256_verify())), kValid);
}

}  // namespace
}  // namespace convoy::test
