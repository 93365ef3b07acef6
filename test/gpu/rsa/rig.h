// What the tests of the RSA kernels share: numbers, batches that know their answers, and a device to run them on.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/rsa/workload.h"
#include "gpu/program.h"
#include "test/support/data.h"
#include "test/support/rsa_keys.h"

namespace convoy::test {

using rsa::RsaKind;

// Numbers are big-endian, and as long as the modulus.
class Key {
 public:
  explicit Key(const RsaTestKey& numbers);
  Key(const Data& n, std::uint64_t e);  // Public. n need only be odd.

  const std::shared_ptr<const rsa::RsaKey>& offloaded() const { return offloaded_; }

  Data number(const BIGNUM* value) const;  // Mod n.
  Data number(long value) const;
  Data random(Random& random) const;
  Data extreme(Random& random) const;      // Made of limbs that provoke carries.
  Data divided_by_r(const Data& x) const;  // The number whose Montgomery form is x.
  Data inverse(const Data& x) const;       // 0 if there is none.
  Data raised_to_e(const Data& x) const;
  Data product(const std::vector<Data>& factors) const;

 private:
  Owned<BIGNUM> n_;
  Owned<BIGNUM> e_;
  std::shared_ptr<const rsa::RsaKey> offloaded_;
};

// Runs of limbs such as 0, 1 and all ones.
Data extreme_data(Random& random, std::size_t size);

// Requests of one workload.
class Requests {
 public:
  void add_public(const Key& key, const Data& x);
  void add_private(const Key& key, const Data& x);
  void add_private(const Key& key, const Data& x, const Data& blinding);
  void add_product(const Key& key, const std::vector<Data>& factors);
  void add_product_check(const Key& key, const Data& signature, const std::vector<Data>& factors);

  const rsa::RsaWorkload& workload() const { return *workload_; }
  std::vector<engine::Item> items();

  // Fail the test otherwise. The keys must still exist.
  void expect_right_answers();
  void expect_no_answers();

 private:
  struct Expected {
    const Key* key;
    Data value;  // For a private operation, the e-th power of the answer.
  };

  void expect(bool was_added, RsaKind kind, const Key& key, Data value);

  const rsa::RsaWorkload* workload_ = nullptr;
  engine::RequestBuffer requests_;
  std::vector<Expected> expected_;
  Random random_;
};

// The sizes of team on CUDA, in integers and then for private operations on the FP64 units, which any card can run.
// OpenCL has one, which each of the first three selects.
enum class Form { kWide, kMiddle, kNarrow, kFp64Wide, kFp64Narrow };

// The device that CONVOY_BACKEND names, with an RSA program of its own.
class Rig {
 public:
  explicit Rig(Form form = Form::kNarrow, std::size_t key_slots = 16);

  static bool is_cuda();
  // Shared, so that each module is compiled once.
  static gpu::Runner& runner();
  // The forms that differ for this kind at this size.
  static std::vector<Form> forms(RsaKind kind, std::size_t class_bits);

  std::unique_ptr<gpu::Channel> make_channel() const;
  gpu::Program& program() { return *program_; }
  gpu::Channel& channel() { return *channel_; }

  void run(Requests& requests, gpu::Channel* other_channel = nullptr);
  // Also expects the right answers.
  void check(Requests& requests, gpu::Channel* other_channel = nullptr);

 private:
  std::unique_ptr<gpu::Program> program_;
  std::unique_ptr<gpu::Channel> channel_;
};

}  // namespace convoy::test
