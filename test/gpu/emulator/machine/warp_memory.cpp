// Loads and stores, each checked for bounds and alignment.
#include <algorithm>
#include <bit>
#include <cstring>

#include "test/gpu/emulator/machine/warp.h"

namespace convoy::emulator {
namespace {

constexpr std::uint32_t kBanks = 32;

std::uint32_t element_count(const Instruction& access) { return access.operands - 2U; }
std::uint32_t access_bytes(const Instruction& access) { return element_count(access) * access.element_bytes; }

template <class T>
void gather(Plane& values, const std::uint8_t* base, const Plane& offsets) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    T value;
    std::memcpy(&value, base + offsets[lane], sizeof value);
    values[lane] = static_cast<std::uint32_t>(value);  // NOLINT(bugprone-signed-char-misuse): it extends.
  }
}

template <class T>
void scatter(std::uint8_t* base, const Plane& offsets, const Plane& values, Mask lanes) {
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const auto value = static_cast<T>(values[lane]);
    std::memcpy(base + offsets[lane], &value, sizeof value);
  }
}

// A pass serves one word from each bank, to any number of lanes. Wide accesses go a half or quarter warp at a time.
std::uint32_t count_bank_conflicts(const Plane& offsets, Mask lanes, std::uint32_t bytes) {
  const std::uint32_t group_size = kLanes / ((bytes + 3) / 4);
  std::uint32_t conflicts = 0;
  for (std::uint32_t first = 0; first < kLanes; first += group_size) {
    std::array<std::uint32_t, kBanks> passes{};
    Plane words = offsets;
    for (std::uint32_t& word : words) word /= 4;
    for (Mask rest = lanes & ~Mask{0} >> (kLanes - group_size) << first; rest != 0;) {
      const std::uint32_t word = words[std::countr_zero(rest)];
      ++passes[word % kBanks];
      rest &= ~lanes_equal_to(words, word);
    }
    conflicts += std::max(*std::max_element(passes.begin(), passes.end()), 1U) - 1;
  }
  return conflicts;
}

}  // namespace

void Warp::access_memory(Mask lanes) {
  const Instruction& access = instruction();
  const Plane& low = operand(access.outputs);
  const Plane& high = operand(access.outputs + 1);
  const std::uint32_t space_window = access.space == Space::kShared  ? kSharedWindow
                                     : access.space == Space::kLocal ? kLocalWindow
                                                                     : 0;
  const std::uint32_t carries = access.is_short_address ? 0 : ~0U;
  const std::uint32_t offset = access.offset;
  const std::uint32_t sign = access.offset >> 31;
  Plane offsets;
  Plane windows;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    offsets[lane] = low[lane] + offset;
    windows[lane] = space_window + ((high[lane] + sign + (offsets[lane] < offset)) & carries);
  }
  while (lanes != 0) {
    const std::uint32_t window = windows[std::countr_zero(lanes)];
    const Mask in_window = lanes & lanes_equal_to(windows, window);
    const std::uint32_t on_chip_window = window == kSharedWindow || window == kLocalWindow ? window : 0;
    if (access.space != Space::kGeneric && on_chip_window != space_window) {
      fail(CUDA_ERROR_ILLEGAL_ADDRESS, in_window, "the address is outside the instruction's space");
    }
    access_window(window, offsets, in_window);
    lanes &= ~in_window;
  }
}

void Warp::access_window(std::uint32_t window, const Plane& wanted, Mask lanes) {
  // Idle lanes borrow an active lane's address, so that nothing below needs the mask in order to read.
  const std::uint32_t first = wanted[std::countr_zero(lanes)];
  Plane offsets;
  std::uint32_t highest = 0;
  std::uint32_t differences = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    const std::uint32_t difference = (wanted[lane] ^ first) & -Mask{(lanes & kLaneBits[lane]) != 0};
    offsets[lane] = first ^ difference;
    highest = std::max(highest, first ^ difference);
    differences |= difference;
  }
  const std::uint32_t bytes = access_bytes(instruction());
  if (((first | differences) & (bytes - 1)) != 0) {
    for (std::uint32_t& offset : offsets) offset &= bytes - 1;
    fail(CUDA_ERROR_MISALIGNED_ADDRESS, lanes & nonzero_lanes(offsets), "misaligned address");
  }
  if (is_tracing()) window == kSharedWindow ? trace_shared(offsets, lanes) : trace(offsets, lanes);
  if (window == kLocalWindow) return access_local(offsets, differences == 0, lanes);

  Storage& memory = window == kSharedWindow ? grid_.shared : buffer(window, lanes).bytes;
  if (std::uint64_t{highest} + bytes > memory.size()) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, lanes & lanes_equal_to(offsets, highest),
         "offset " + std::to_string(highest) + " overruns " + std::to_string(memory.size()) + " bytes of " +
             (window == kSharedWindow ? "shared" : "global") + " memory");
  }
  transfer(memory.data(), offsets, 4, lanes);
}

// Word w of a lane's local memory is in plane w, so an access at the same address in every lane copies whole planes.
void Warp::access_local(const Plane& offsets, bool is_uniform, Mask lanes) {
  const Instruction& access = instruction();
  for (std::size_t lane = 0; lane < (is_uniform ? 1 : kLanes); ++lane) {
    const std::uint32_t last = (offsets[lane] + access_bytes(access) - 1) / 4;
    if (last >= program_.planes || !program_.is_addressable[offsets[lane] / 4] || !program_.is_addressable[last]) {
      fail(CUDA_ERROR_ILLEGAL_ADDRESS, lanes & lanes_equal_to(offsets, offsets[lane]), "outside its local memory");
    }
  }
  if (is_uniform && access.element_bytes == 4) {
    Plane* const words = &planes_[offsets[0] / 4];
    for (std::size_t i = 0; i < element_count(access); ++i) {
      access.kind == Kind::kLoad ? write(i, words[i], lanes) : copy_lanes(words[i], operand(2 + i), lanes);
    }
    return;
  }
  Plane interleaved;
  for (std::uint32_t lane = 0; lane < kLanes; ++lane) {
    interleaved[lane] = (offsets[lane] / 4 * kLanes + lane) * 4 + offsets[lane] % 4;
  }
  transfer(reinterpret_cast<std::uint8_t*>(planes_.data()), interleaved, sizeof(Plane), lanes);
}

void Warp::transfer(std::uint8_t* base, const Plane& offsets, std::uint32_t word_stride, Mask lanes) {
  const Instruction& access = instruction();
  const std::uint32_t size = access.element_bytes;
  for (std::uint32_t i = 0; i < element_count(access); ++i) {
    std::uint8_t* const element = base + i * size / 4 * word_stride + i * size % 4;
    if (access.kind == Kind::kStore) {
      (size == 4   ? scatter<std::uint32_t>
       : size == 2 ? scatter<std::uint16_t>
                   : scatter<std::uint8_t>)(element, offsets, operand(2 + i), lanes);
      continue;
    }
    Plane values;
    (size == 4          ? gather<std::uint32_t>
     : access.is_signed ? (size == 2 ? gather<std::int16_t> : gather<std::int8_t>)
                        : (size == 2 ? gather<std::uint16_t> : gather<std::uint8_t>))(values, element, offsets);
    write(i, values, lanes);
  }
}

DeviceBuffer& Warp::buffer(std::uint32_t window, Mask lanes) {
  auto& buffers = grid_.buffers;
  auto known = std::find_if(buffers.begin(), buffers.end(), [&](const auto& entry) { return entry.window == window; });
  if (known == buffers.end()) known = buffers.insert(known, {window, grid_.launch.find_buffer(window)});
  if (!known->buffer) fail(CUDA_ERROR_ILLEGAL_ADDRESS, lanes, "the address is in no live allocation of this context");
  if (known->buffer->is_read_only && instruction().kind == Kind::kStore) {
    fail(CUDA_ERROR_ILLEGAL_ADDRESS, lanes, "a store to constant memory");
  }
  if (is_tracing()) grid_.outcome.trace(known - buffers.begin());
  return *known->buffer;
}

void Warp::trace_shared(const Plane& offsets, Mask lanes) {
  const std::uint32_t conflicts = count_bank_conflicts(offsets, lanes, access_bytes(instruction()));
  grid_.outcome.report.bank_conflicts += conflicts;
  grid_.outcome.trace(conflicts);
  Plane seen = offsets;
  if (grid_.launch.trace == Trace::kBanks) {
    for (std::uint32_t& offset : seen) offset = offset / 4 % kBanks;
  }
  trace(seen, lanes);
}

}  // namespace convoy::emulator
