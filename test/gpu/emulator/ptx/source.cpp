// Finds the PTX in a fat binary, and parses its top level.
#include "test/gpu/emulator/ptx/source.h"

#include <cstring>

#include "test/gpu/emulator/failure.h"

namespace convoy::emulator {
namespace {

// The layout that fatbinary writes: this header, and then an entry header and a payload for each image.
struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entries_bytes;
};

struct FatEntry {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
};

constexpr std::string_view kFatMagic = "\x50\xED\x55\xBA";
constexpr std::uint16_t kPtxKind = 1;

std::string ptx_of(const char* image) {
  if (std::strncmp(image, kFatMagic.data(), kFatMagic.size()) != 0) return image;
  require(reinterpret_cast<std::uintptr_t>(image) % alignof(FatHeader) == 0, CUDA_ERROR_INVALID_IMAGE,
          "the fat binary is not aligned to 8 bytes");
  const auto* header = reinterpret_cast<const FatHeader*>(image);
  const char* next = image + header->header_bytes;
  for (const char* end = next + header->entries_bytes; next < end;) {
    const auto* entry = reinterpret_cast<const FatEntry*>(next);
    require(entry->header_bytes >= sizeof(FatEntry), CUDA_ERROR_INVALID_IMAGE, "the fat binary is damaged");
    const char* payload = next + entry->header_bytes;
    if (entry->kind == kPtxKind && entry->compressed_bytes == 0) {
      return {payload, strnlen(payload, entry->payload_bytes)};
    }
    next = payload + entry->payload_bytes;
  }
  throw Failure{CUDA_ERROR_NO_BINARY_FOR_GPU, "the fat binary holds no uncompressed PTX"};
}

std::vector<Variable> read_parameters(Reader& reader) {
  std::vector<Variable> parameters;
  if (!reader.accept("(")) return parameters;
  while (!reader.accept(")")) {
    parameters.push_back(reader.variable());
    reader.accept(",");
  }
  return parameters;
}

Extent read_extent(Reader& reader) {
  Extent extent{1, 1, 1};
  for (std::uint32_t& size : extent) {
    size = static_cast<std::uint32_t>(reader.number());
    if (!reader.accept(",")) break;
  }
  return extent;
}

// Everything before the body.
Function read_signature(Reader& reader) {
  Function function{.is_kernel = reader.take() == ".entry"};
  function.results = read_parameters(reader);
  function.name = reader.take();
  function.parameters = read_parameters(reader);
  while (reader.peek().starts_with('.')) {
    const std::string_view directive = reader.take();
    if (directive == ".maxntid") {
      function.max_block = read_extent(reader);
    } else if (directive == ".reqntid") {
      function.required_block = read_extent(reader);
    } else if (directive == ".minnctapersm" || directive == ".maxnreg") {
      reader.number();
    } else if (directive != ".noreturn") {
      reader.fail("unknown directive", directive);
    }
  }
  return function;
}

}  // namespace

Source::Source(const void* image) : text(ptx_of(static_cast<const char*>(image))) {
  Reader reader(text);
  require(reader.peek() == ".version", CUDA_ERROR_INVALID_IMAGE, "the image is neither a fat binary nor PTX");
  while (!reader.peek().empty()) {
    const std::string_view word = reader.peek();
    if (word == ".version" || word == ".target" || word == ".address_size" || word == ".file" || word == ".pragma") {
      reader.skip_line();
    } else if (word == ".visible" || word == ".extern" || word == ".weak") {
      reader.take();
    } else if (word == ".entry" || word == ".func") {
      Function function = read_signature(reader);
      if (reader.accept(";")) continue;
      reader.expect("{");
      function.body = reader;
      reader.skip_block();
      functions.emplace(function.name, function);
    } else if (space_named(word) != Space::kGeneric) {
      variables.push_back(reader.variable());
      reader.expect(";");
    } else {
      reader.fail("unknown directive", reader.take());
    }
  }
}

}  // namespace convoy::emulator
