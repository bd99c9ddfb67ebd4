#include "simulator/values/matrix_copy.h"

#include <algorithm>

#include "ir/storage.h"

namespace kiln::simulator {
namespace {

using tile::Parameter;

std::optional<MatrixCopy> OfPlanes(const tile::Issue& issue, const Arrays& arrays) {
  const int64_t block = ir::BlockElements(arrays[0].dtype);
  const auto [planes, lines, length, rest] = issue.extents;
  const auto is_dense = [lines = lines, length = length](const Array& array) {
    return array.strides[2] == 1 && (lines == 1 || array.strides[1] == length);
  };
  if (rest != 1 || length % block != 0 || !std::ranges::all_of(arrays, is_dense))
    return std::nullopt;
  const auto matrix = [&](const Array& array) {
    return Array{array.data, array.dtype, {block, array.strides[0]}};
  };
  return MatrixCopy{lines * length / block, planes * block, matrix(arrays[0]), matrix(arrays[1])};
}

std::optional<MatrixCopy> OfPixels(const tile::Issue& issue, const Arrays& arrays) {
  const auto& p = issue.parameters;
  const Array& image = arrays[1];
  const int64_t block = ir::BlockElements(image.dtype);
  const int64_t rows = issue.extents[0];
  const int64_t columns = issue.extents[1];
  const int64_t width = p[Parameter::kWidth];
  const int64_t first = p[Parameter::kFirstColumn];
  for (const Parameter one :
       {Parameter::kKernelH, Parameter::kKernelW, Parameter::kStrideH, Parameter::kStrideW}) {
    if (p[one] != 1) return std::nullopt;
  }
  if (p[Parameter::kPadTop] != 0 || p[Parameter::kPadLeft] != 0 ||
      p[Parameter::kChannelGroup] != block || p[Parameter::kOutWidth] != width ||
      image.strides[1] != width * block || rows > p[Parameter::kHeight] * width ||
      first % block != 0 || first + columns > p[Parameter::kChannels])
    return std::nullopt;
  return MatrixCopy{
      rows,
      columns,
      arrays[0],
      {image.At(first / block * image.strides[0]), image.dtype, {block, image.strides[0]}}};
}

}  // namespace

std::optional<MatrixCopy> AsMatrixCopy(tile::Opcode opcode, const tile::Issue& issue,
                                       const Arrays& arrays) {
  if (opcode == tile::Opcode::kCopy) return OfPlanes(issue, arrays);
  if (opcode == tile::Opcode::kIm2Col) return OfPixels(issue, arrays);
  if (opcode != tile::Opcode::kLoad || issue.parameters[Parameter::kTranspose] != 0)
    return std::nullopt;
  return MatrixCopy{issue.extents[0], issue.extents[1], arrays[0], arrays[1]};
}

}  // namespace kiln::simulator
