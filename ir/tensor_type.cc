#include "ir/tensor_type.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_join.h"
#include "base/arithmetic.h"
#include "base/status.h"

namespace kiln::ir {
namespace {

bool FormatSuitsShape(const TensorType& type) {
  if (type.format == Format::kND) return true;
  if (type.format == Format::kNZ) return type.rank() >= 2;
  return type.rank() == 4 && (type.format != Format::kDepthwise || type.shape[1] == 1);
}

}  // namespace

bool TensorType::is_static() const { return ranked && std::ranges::all_of(shape, IsKnown); }

int64_t TensorType::elements() const { return Product(shape); }

absl::Status CheckType(const TensorType& type) {
  if (type.rank() > kMaxRank) {
    return Unsupported("a tensor has rank ", type.rank(), ", but the limit is ", kMaxRank);
  }
  if (!FormatSuitsShape(type)) {
    return Invalid("format ", NameOf(type.format), " does not suit the shape of ", ToString(type));
  }
  // A format pads at most two axes, each at most 32-fold.
  std::optional<int64_t> bytes = SizeOf(type.dtype) * (type.format == Format::kND ? 1 : 32 * 32);
  for (const int64_t dim : type.shape) {
    bytes = CheckedMul(*bytes, std::max<int64_t>(dim, 1));
    if (!bytes || *bytes > int64_t{1} << 60) {
      return Exhausted("a tensor of type ", ToString(type), " is too large for any memory");
    }
  }
  return absl::OkStatus();
}

bool Fits(const TensorType& given, const TensorType& declared) {
  const auto allows = [](int64_t size, int64_t wanted) {
    return size == wanted || !IsKnown(wanted);
  };
  return given.dtype == declared.dtype && given.format == declared.format &&
         (!declared.ranked ||
          (given.ranked && std::ranges::equal(given.shape, declared.shape, allows)));
}

TensorType Join(TensorType a, const TensorType& b) {
  if (!a.ranked || !b.ranked || a.rank() != b.rank()) return {.dtype = a.dtype, .ranked = false};
  for (int i = 0; i < a.rank(); ++i) {
    if (a.shape[i] != b.shape[i]) a.shape[i] = kUnknownDim;
  }
  return a;
}

int64_t Product(std::span<const int64_t> dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product *= dim;
  return product;
}

Dims DenseStrides(std::span<const int64_t> shape) {
  Dims strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

std::string ToString(const TensorType& type) {
  std::string text =
      absl::StrCat(NameOf(type.dtype), type.ranked ? ShapeToString(type.shape) : "[*]");
  if (type.format != Format::kND) absl::StrAppend(&text, "{", NameOf(type.format), "}");
  return text;
}

std::string ShapeToString(std::span<const int64_t> shape) {
  const auto append = [](std::string* text, int64_t dim) {
    if (IsKnown(dim)) {
      absl::StrAppend(text, dim);
    } else if (dim == kUnknownDim) {
      absl::StrAppend(text, "?");
    } else {
      absl::StrAppend(text, "s", Symbol(0) - dim);
    }
  };
  return absl::StrCat("[", absl::StrJoin(shape, ",", append), "]");
}

}  // namespace kiln::ir
