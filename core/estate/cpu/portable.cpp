// The kernels' bitsliced source, compiled for the host.
#include "core/estate/cpu/implementations.h"
#include "core/estate/portable/host.h"

namespace convoy::estate {
namespace {

static_assert(+CONVOY_ESTATE_TWEAES_128 == ESTATE_TWEAES && +CONVOY_SESTATE_TWEAES_128_6 == ESTATE_TWEAES_6 &&
              +CONVOY_ESTATE_TWEGIFT_128 == ESTATE_TWEGIFT);

void run(Job job, const Message* message, std::uint8_t* verdict) {
  *verdict = static_cast<std::uint8_t>(estate_crypt_bytes(job.variant, job.opening, message->output, message->tag,
                                                          message->key, message->nonce, message->aad, message->aad_size,
                                                          message->input, message->size));
}

}  // namespace

const Implementation kPortable = {"portable", 1, [](Variant) { return true; }, run};

}  // namespace convoy::estate
