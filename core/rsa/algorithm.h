// What RSA adds to the list of workloads.
#pragma once

#include "core/algorithm.h"
#include "core/rsa/workload.h"

namespace convoy::workloads {

inline Family rsa_family() {
  Family family;
  for (const RsaKind kind : {RsaKind::kPublic, RsaKind::kPrivate, RsaKind::kProduct, RsaKind::kProductCheck}) {
    const bool is_power = kind == RsaKind::kPublic || kind == RsaKind::kPrivate;
    for (const std::size_t bits : kRsaClassBits) {
      if (const RsaWorkload* workload = RsaWorkload::of(kind, bits))
        family.push_back({workload, is_power && bits == 2048});
    }
  }
  return family;
}

}  // namespace convoy::workloads
