#include "provider/stand_ins.h"

#include <algorithm>

#include "provider/properties.h"

namespace convoy::provider {

StandIns::StandIn& StandIns::start(int operation, const OSSL_ALGORITHM& original, std::string_view more_properties) {
  std::string properties = definition_for_convoy(original.property_definition).append(more_properties);
  return all_.emplace_back(StandIn{operation, original, Functions(original.implementation), {}, std::move(properties)});
}

void StandIns::fill(StandIn& stand_in, std::span<const OSSL_DISPATCH> entries) {
  for (const OSSL_DISPATCH* theirs = stand_in.original.implementation; theirs->function_id != 0; ++theirs) {
    const auto ours = std::ranges::find(entries, theirs->function_id, &OSSL_DISPATCH::function_id);
    if (ours == entries.end()) {
      is_complete_ = false;
    } else if (ours->function) {
      stand_in.ours.push_back(*ours);
    }
  }
  stand_in.ours.push_back({0, nullptr});
}

}  // namespace convoy::provider
