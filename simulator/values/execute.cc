#include "simulator/values/execute.h"

#include <algorithm>
#include <array>

#include "ir/elements.h"
#include "simulator/machine/operation.h"
#include "simulator/values/cube_unit.h"
#include "simulator/values/im2col.h"
#include "simulator/values/matrix_copy.h"
#include "simulator/values/planes.h"
#include "simulator/values/reduce.h"
#include "simulator/values/vector_unit.h"

namespace kiln::simulator {

using tile::Opcode;
using tile::Parameter;

namespace {

// The rows of an atomic copy may overlap, so it adds one after another.
void AddRows(const tile::PerAxis& extents, const Arrays& arrays) {
  ForEachPlane(extents, arrays, 1, [](int64_t rows, int64_t columns, const Arrays& plane) {
    const int64_t run = plane[0].strides[kColumnAxis] == 0 ? 1 : columns;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; column += run) {
        Arrays part = plane;
        for (Array& array : part)
          array.data += (row * array.strides[kRowAxis] + column * array.strides[kColumnAxis]) *
                        ir::SizeOf(array.dtype);
        Compute(ir::ScalarOp::kAdd, {1, 1, 1, run}, {part[0], part[0], part[1]});
      }
    }
  });
}

// Whether no core can write to the argument during the launch.
bool IsConstant(const BoundArgument& argument, std::span<const BoundArgument> arguments) {
  return std::ranges::none_of(arguments, [&](const BoundArgument& other) {
    return other.writable && other.extent.allocation == argument.extent.allocation &&
           other.extent.range.Overlaps(argument.extent.range);
  });
}

// Gives true for a load that `deferred` has taken. For any other step, it makes the copies that the
// step needs, or leads a product's factors to where they lie.
bool Defer(const Step& step, const Scratchpads& scratchpads,
           std::span<const BoundArgument> arguments, Arrays& arrays, DeferredLoads& deferred) {
  using tile::Memory;
  const tile::Signature& signature = step.form->signature;
  const auto is_on_chip = [&](int i) {
    return signature.operands[i].space == tile::Signature::Space::kOnChip &&
           step.footprints[i].run > 0;
  };
  const auto is_in = [&](int i, Memory memory) {
    return is_on_chip(i) && signature.operands[i].memory == memory;
  };
  const auto bytes = [&](int i) {
    const tile::ByteRange bounds = step.footprints[i].bounds;
    return HostBytes(scratchpads[signature.operands[i].memory] + bounds.begin, bounds.size());
  };
  const int from = step.form->operands[1].argument;
  const bool feeds = (is_in(0, Memory::kL0A) || is_in(0, Memory::kL0B)) && is_in(1, Memory::kL1);
  if (feeds || (is_in(0, Memory::kL1) && from >= 0 && step.footprints[1].run > 0 &&
                IsConstant(arguments[from], arguments))) {
    std::optional<MatrixCopy> copy = AsMatrixCopy(signature.opcode, step.issue, arrays);
    if (copy && copy->CanWait()) {
      copy->written = bytes(0);
      if (feeds) copy->read = bytes(1);
      deferred.Add(*copy);
      return true;
    }
  }
  const auto [m, n, k, unused] = step.issue.extents;
  for (int i = 0; i < signature.operand_count; ++i) {
    if (!is_on_chip(i) || is_in(i, Memory::kUB) || is_in(i, Memory::kL0C)) continue;
    if (i == 0) {
      deferred.BeforeWrite(bytes(i));
    } else if (signature.opcode == Opcode::kMmad && i <= 2) {
      arrays[i] = deferred.Factor(arrays[i], i == 1 ? m : k, i == 1 ? k : n, bytes(i));
    } else {
      deferred.BeforeRead(bytes(i));
    }
  }
  return false;
}

}  // namespace

Scratchpads::Scratchpads(const tile::Chip& chip) {
  for (const tile::Memory memory : AllOf<tile::Memory>())
    memories_.emplace_back(chip.Capacity(memory) +
                           (memory == tile::Memory::kL1 ? kBytesBehindL1 : 0));
}

std::optional<int64_t> Execute(const Step& step, const Scratchpads& scratchpads,
                               std::span<const BoundArgument> arguments, bool* overflowed,
                               DeferredLoads* deferred) {
  const Form& form = *step.form;
  const tile::Issue& issue = step.issue;
  std::array<int64_t, tile::kMaxOperands> immediates;
  Arrays arrays(form.signature.operand_count);
  for (size_t i = 0; i < arrays.size(); ++i) {
    const tile::Signature::Slot& slot = form.signature.operands[i];
    const Form::Operand& operand = form.operands[i];
    Array& array = arrays[i];
    array = {reinterpret_cast<std::byte*>(&immediates[i]), slot.dtype, issue.operands[i].strides};
    if (slot.space == tile::Signature::Space::kImmediate) {
      immediates[i] = operand.literal.value_or(0);
      const float real = tile::FloatIn(issue.operands[i].offset);
      if (slot.is_float) ir::StoreElements<float>({&real, 1}, slot.dtype, array.data);
      if (!operand.literal && !slot.is_float)
        ir::StoreElements<int64_t>({&issue.operands[i].offset, 1}, slot.dtype, array.data);
    } else if (step.footprints[i].run > 0) {
      array.data = operand.argument < 0 ? scratchpads[slot.memory]
                                        : arguments[operand.argument].extent.allocation->data.get();
      array.data += step.bases[i] + issue.operands[i].offset * ir::SizeOf(slot.dtype);
    }
  }
  arrays[0].overflowed = overflowed;

  if (deferred != nullptr && Defer(step, scratchpads, arguments, arrays, *deferred))
    return std::nullopt;

  switch (form.signature.opcode) {
    case Opcode::kCopy:
    case Opcode::kFill:
      if (issue.parameters[Parameter::kAtomic] == 0) {
        arrays[1].dtype = arrays[0].dtype;
        CopyStrided(issue.extents, arrays[0], arrays[1]);
      } else {
        AddRows(issue.extents, arrays);
      }
      break;
    case Opcode::kCompute:
      Compute(form.signature.op, issue.extents, arrays);
      break;
    case Opcode::kReduce:
      Reduce(form.signature, issue, arrays);
      break;
    case Opcode::kGather:
      return Gather(issue.extents, arrays, issue.parameters[Parameter::kLimit]);
    case Opcode::kLoad:
      LoadMatrix(issue, arrays);
      break;
    case Opcode::kIm2Col:
      Im2Col(issue, arrays);
      break;
    case Opcode::kMmad:
      Mmad(issue, arrays);
      break;
    case Opcode::kStore:
      StoreMatrix(issue, arrays, form.negative_slope);
      break;
  }
  return std::nullopt;
}

}  // namespace kiln::simulator
