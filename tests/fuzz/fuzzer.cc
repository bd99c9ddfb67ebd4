// libFuzzer's entry points. `fuzzer --TARGET CORPUS` adds the target's samples to that folder, and
// libFuzzer, which ignores arguments that start with two dashes, does the rest.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "tests/fuzz/targets.h"

namespace {

const kiln::fuzz::Target* target = nullptr;

absl::string_view Text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const kiln::fuzz::Target& known : kiln::fuzz::Targets()) {
    if (*argc > 2 && known.name == absl::StripPrefix((*argv)[1], "--")) target = &known;
  }
  if (target == nullptr) {
    std::cerr << "Usage: fuzzer --TARGET CORPUS|INPUT [LIBFUZZER_FLAG...]\n";
    std::exit(2);
  }
  const std::filesystem::path corpus = (*argv)[2];
  if (!std::filesystem::is_directory(corpus)) return 0;
  for (int i = 0; const std::string& sample : target->samples()) {
    if (const absl::Status status = kiln::WriteFile(corpus / absl::StrCat("sample", i++), sample);
        !status.ok())
      std::cerr << status.message() << "\n";
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  target->run(Text(data, size)).IgnoreError();
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned int seed) {
  if (target->mutate == nullptr || seed % 3 == 0) return LLVMFuzzerMutate(data, size, max_size);
  const std::string mutant = target->mutate(Text(data, size), seed).substr(0, max_size);
  std::ranges::copy(mutant, data);
  return mutant.size();
}
}
