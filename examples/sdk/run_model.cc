// Runs a compiled model with one float32 input on ones. It links no compiler.
#include <algorithm>
#include <iostream>

#include "kiln/runtime.h"

int main(int argc, char** argv) try {
  if (argc != 2) throw kiln::Error("usage: run_model MODEL.kiln");
  const auto compiled = kiln::CompiledModel::Load(argv[1]);
  const kiln::Session session{kiln::Model(compiled)};

  const kiln::TensorInfo port = compiled.inputs().at(0);
  kiln::Shape shape = port.shape.value_or(kiln::Shape());
  std::ranges::replace(shape, -1, 1);
  const kiln::Tensor input(port.type, shape);
  std::ranges::fill(input.values<float>(), 1);

  for (const auto& [name, output] : session.Run({{port.name, input}})) {
    const std::span<const float> values = output.values<float>();
    std::cout << name << ": the largest is at " << std::ranges::max_element(values) - values.begin()
              << "\n";
  }
  std::cout << session.report().cycles << " cycles\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
