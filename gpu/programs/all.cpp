// The list of kernel families. A new one needs a line here.
#include <initializer_list>

#include "gpu/program.h"
#include "gpu/programs/estate/program.h"
#include "gpu/programs/p256/program.h"
#include "gpu/programs/rsa/program.h"

namespace convoy::gpu {

std::span<const ProgramType* const> program_types() {
  static constexpr std::initializer_list<const ProgramType*> kTypes = {&kP256Program, &kRsaProgram, &kEstateProgram};
  return {kTypes.begin(), kTypes.size()};
}

}  // namespace convoy::gpu
