#include "test/gpu/sass/machine_code.h"

#include <array>
#include <cstdio>
#include <functional>
#include <stdexcept>

#include "test/support/data.h"

namespace convoy::test {
namespace {

using Word = std::array<char, 256>;

void for_each_line(const std::string& tool, const std::string& file, const std::function<void(const char*)>& visit) {
  // The paths pass through the environment, so that the shell takes them as they are.
  setenv("CUBIN", file.c_str(), 1);
  setenv("TOOLS", build_file("test/gpu/sass/tools").c_str(), 1);
  FILE* output = popen(("\"$TOOLS\"/" + tool + " \"$CUBIN\"").c_str(), "r");
  std::array<char, 1024> line;
  while (output && std::fgets(line.data(), line.size(), output)) visit(line.data());
  if (!output || pclose(output) != 0) throw std::runtime_error(tool + " failed on " + file);
}

bool ends_block(const std::string& opcode) {
  return opcode.starts_with("BR") || opcode.starts_with("CALL") || opcode.starts_with("RET") || opcode == "EXIT";
}

MachineKernels read_sm90_code(const std::string& name) {
  const std::string file = build_file("kernels/" + name + ".sm_90.cubin");
  MachineKernels kernels;
  MachineKernel* kernel = nullptr;
  Word word;
  for_each_line("cuobjdump -res-usage", file, [&](const char* line) {
    if (std::sscanf(line, " Function %255[^:]", word.data()) == 1) kernel = &kernels[word.data()];
    if (kernel) std::sscanf(line, " REG:%zu STACK:%zu", &kernel->registers, &kernel->stack_bytes);
  });

  std::size_t ptx_line = 0;
  for_each_line("nvdisasm --print-code --print-line-info-ptx", file, [&](const char* line) {
    if (std::sscanf(line, ".text.%255[^:]", word.data()) == 1) kernel = &kernels.at(word.data());
    std::sscanf(line, " //## File %*s line %zu", &ptx_line);
    if (line[0] == '.' || line[0] == '$') kernel->blocks.emplace_back();  // A label.
    if (std::sscanf(line, " /*%*x*/ @%*s %255[A-Za-z0-9_.]", word.data()) != 1 &&
        std::sscanf(line, " /*%*x*/ %255[A-Za-z0-9_.]", word.data()) != 1) {
      return;
    }
    const std::string opcode = word.data();
    if (opcode != "NOP") kernel->blocks.back().push_back({opcode, ptx_line});
    if (ends_block(opcode)) kernel->blocks.emplace_back();
  });
  return kernels;
}

}  // namespace

std::size_t MachineKernel::instruction_count() const {
  std::size_t count = 0;
  for (const auto& block : blocks) count += block.size();
  return count;
}

const MachineKernels& sm90_code(const std::string& name) {
  static std::map<std::string, MachineKernels> known;
  if (!known.contains(name)) known[name] = read_sm90_code(name);
  return known[name];
}

}  // namespace convoy::test
