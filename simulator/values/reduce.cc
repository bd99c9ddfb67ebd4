#include "simulator/values/reduce.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "ir/elements.h"
#include "ir/tile/machine_op.h"
#include "ir/tile/sequence_operands.h"
#include "ir/tile/sequences/reduce.h"
#include "simulator/values/integer_ops.h"
#include "simulator/values/planes.h"
#include "simulator/values/simd.h"
#include "simulator/values/vector_unit.h"

namespace kiln::simulator {
namespace {

using ir::ScalarOp;
using kiln_tile::kFoldLanes;
using kiln_tile::Work;

// The chip joins neighbours, and of equal values the first wins. A branch would be mispredicted.
template <ScalarOp kOp>
float Joined(float a, float b) {
  if constexpr (kOp == ScalarOp::kAdd) return a + b;
  const int better = kOp == ScalarOp::kMax ? b > a : b < a;
  const int mask = -(better | (static_cast<int>(std::isnan(b)) & static_cast<int>(!std::isnan(a))));
  return std::bit_cast<float>((std::bit_cast<int>(b) & mask) | (std::bit_cast<int>(a) & ~mask));
}

// With all counts known, the compiler makes vector code of it.
template <ScalarOp kOp, size_t kCount>
float JoinAll(const std::array<float, kCount>& lanes) {
  if constexpr (kCount == 1) {
    return lanes[0];
  } else {
    std::array<float, kCount / 2> joined;
    for (size_t i = 0; i < joined.size(); ++i)
      joined[i] = Joined<kOp>(lanes[2 * i], lanes[2 * i + 1]);
    return JoinAll<kOp>(joined);
  }
}

template <ScalarOp kOp>
float JoinPairwise(std::array<float, kFoldLanes>& lanes, int64_t count) {
  if (count == kFoldLanes) return JoinAll<kOp>(lanes);
  for (; count > 1; count = (count + 1) / 2) {
    for (int64_t i = 0; i < count / 2; ++i) lanes[i] = Joined<kOp>(lanes[2 * i], lanes[2 * i + 1]);
    if (count % 2 != 0) lanes[count / 2] = lanes[count - 1];
  }
  return lanes[0];
}

float FoldRow(ScalarOp op, const float* row, int64_t length) {
  alignas(64) std::array<float, kFoldLanes> lanes{};
  const int64_t count = std::min(length, kFoldLanes);
  std::copy_n(row, count, lanes.begin());
  int64_t done = count;
  for (; done + kFoldLanes <= length; done += kFoldLanes)
    ApplyFloats(op, row + done, lanes.data(), nullptr, lanes.data(), kFoldLanes);
  if (done < length) {
    alignas(64) std::array<float, kFoldLanes> rest{};
    std::copy(row + done, row + length, rest.begin());
    ApplyFloats(op, rest.data(), lanes.data(), nullptr, rest.data(), kFoldLanes);
    std::copy_n(rest.begin(), length - done, lanes.begin());
  }
  return op == ScalarOp::kAdd   ? JoinPairwise<ScalarOp::kAdd>(lanes, count)
         : op == ScalarOp::kMax ? JoinPairwise<ScalarOp::kMax>(lanes, count)
                                : JoinPairwise<ScalarOp::kMin>(lanes, count);
}

float Join(ScalarOp op, float a, float b) {
  alignas(64) std::array<float, kSimdFloats> first = {a};
  alignas(64) const std::array<float, kSimdFloats> second = {b};
  ApplyFloats(op, first.data(), second.data(), nullptr, first.data(), kSimdFloats);
  return first[0];
}

// Calls visit(target, source) at each position of the axes from `first_axis` on.
void ForEachPosition(Work work, int first_axis, const Arrays& arrays, auto&& visit) {
  kiln_tile::Odometer position = {first_axis, {}};
  for (int64_t left = Positions(work, first_axis); left > 0; --left, Turn(position, work))
    visit(arrays[0].data + work.view[0].at, arrays[1].data + work.view[1].at);
}

}  // namespace

void Reduce(const tile::Signature& signature, const tile::Issue& issue, const Arrays& arrays) {
  const ScalarOp op = signature.op;
  const ir::DType dtype = arrays[0].dtype;
  Work given = WorkOf(signature, issue);
  given.view[0].at = given.view[1].at = 0;
  const Work work = InOrderOf(given, 1, true);
  if (issue.parameters[tile::Parameter::kAccumulate] == 0) {
    int64_t identity = tile::IdentityBits(op, dtype);
    tile::PerAxis extents = issue.extents;
    for (int axis = 0; axis < tile::kMaxExtents; ++axis)
      extents[axis] = arrays[0].strides[axis] == 0 ? 1 : extents[axis];
    CopyStrided(extents, arrays[0], {reinterpret_cast<std::byte*>(&identity), dtype});
  }
  if (IsFolded(work, 0) && tile::FoldsLanes(op, dtype)) {
    return ForEachPosition(work, 1, arrays, [&](std::byte* target, const std::byte* source) {
      float& result = *reinterpret_cast<float*>(target);
      result =
          Join(op, FoldRow(op, reinterpret_cast<const float*>(source), work.extent[0]), result);
    });
  }
  if (!ir::IsFloat(dtype) && IsFolded(work, 0)) {
    return ForEachPosition(work, 0, arrays, [&](std::byte* target, const std::byte* source) {
      std::array<int64_t, 2> terms{};
      ir::LoadElements<int64_t>(dtype, source, {&terms[0], 1});
      ir::LoadElements<int64_t>(dtype, target, {&terms[1], 1});
      terms[0] = ApplyInteger(op, terms[0], terms[1], 0);
      ir::StoreElements<int64_t>({terms.data(), 1}, dtype, target);
    });
  }
  // The folded axes are loops around one instruction on the others.
  Work loops = work;
  tile::PerAxis extents = {1, 1, 1, 1};
  Arrays kept = {{nullptr, dtype}, {nullptr, dtype}, {}};
  for (int axis = 0, next = tile::kMaxExtents; axis < kiln_tile::kAxes; ++axis) {
    if (IsFolded(work, axis) || work.extent[axis] == 1) continue;
    extents[--next] = std::exchange(loops.extent[axis], 1);
    for (int i = 0; i < 2; ++i)
      kept[i].strides[next] = work.view[i].stride[axis] / ir::SizeOf(dtype);
  }
  ForEachPosition(loops, 0, arrays, [&](std::byte* target, std::byte* source) {
    kept[0].data = target;
    kept[1].data = source;
    kept[2] = kept[0];
    Compute(op, extents, kept);
  });
}

}  // namespace kiln::simulator
