#include "tools/tensor_io/npy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/arithmetic.h"
#include "base/status.h"

namespace kiln::tools {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x93NUMPY";

struct Header {
  char kind = 'f';  // Or 'i', 'u' or 'b'.
  int64_t element_bytes = 0;
  bool big_endian = false;
  bool fortran_order = false;
  ir::Dims shape;

  std::string TypeName() const {
    return kind == 'b' ? "bool" : absl::StrCat(std::string(1, kind), element_bytes * 8);
  }
};

// The text that follows a key of the header, which is a Python dictionary.
absl::StatusOr<absl::string_view> TextAfter(absl::string_view dictionary, absl::string_view key) {
  const size_t start = dictionary.find(key);
  const size_t colon = dictionary.find(':', start);
  if (colon == absl::string_view::npos) return Invalid("the .npy header has no '", key, "'");
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::Status ParseElementType(absl::string_view text, Header& header) {
  if (!absl::ConsumePrefix(&text, "'") && !absl::ConsumePrefix(&text, "\"")) {
    return Unsupported("the array holds records, and not plain numbers");
  }
  const absl::string_view descriptor = text.substr(0, text.find_first_of("'\""));
  const absl::string_view code =
      descriptor.substr(std::min(descriptor.find_first_not_of("<>|="), descriptor.size()));
  constexpr std::array kCodes = {"f2", "f4", "f8", "i1", "i2", "i4",
                                 "i8", "u1", "u2", "u4", "u8", "b1"};
  if (std::find(kCodes.begin(), kCodes.end(), code) == kCodes.end()) {
    return Unsupported("the array's type is '", descriptor, "', not a float, integer or bool");
  }
  header.kind = code[0];
  header.element_bytes = code[1] - '0';
  header.big_endian = descriptor[0] == '>';
  return absl::OkStatus();
}

absl::StatusOr<Header> ParseHeader(absl::string_view dictionary) {
  Header header;
  KILN_ASSIGN_OR_RETURN(const absl::string_view type, TextAfter(dictionary, "descr"));
  KILN_RETURN_IF_ERROR(ParseElementType(type, header));
  KILN_ASSIGN_OR_RETURN(const absl::string_view order, TextAfter(dictionary, "fortran_order"));
  header.fortran_order = absl::StartsWith(order, "True");
  KILN_ASSIGN_OR_RETURN(absl::string_view shape, TextAfter(dictionary, "shape"));
  if (!absl::ConsumePrefix(&shape, "(") || !absl::StrContains(shape, ')')) {
    return Invalid("the .npy header's shape is not a tuple");
  }
  for (const absl::string_view size :
       absl::StrSplit(shape.substr(0, shape.find(')')), ',', absl::SkipWhitespace())) {
    // Python 2 wrote long integers with an L.
    if (!absl::SimpleAtoi(absl::StripSuffix(size, "L"), &header.shape.emplace_back()) ||
        header.shape.back() < 0) {
      return Invalid("the .npy header's shape holds \"", size, "\", which is not a size");
    }
  }
  return header;
}

// Drops everything but the elements from `file`.
absl::StatusOr<Header> ConsumeHeader(absl::string_view& file) {
  if (!absl::ConsumePrefix(&file, kMagic)) return Invalid("not a .npy file");
  absl::Status cut_short = Invalid("the file is cut short in its .npy header");
  if (file.size() < 6) return cut_short;
  const int version = static_cast<uint8_t>(file[0]);
  if (version < 1 || version > 3) return Unsupported(".npy version ", version, " is not 1 to 3");
  const size_t length_bytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[2], length_bytes);
  file.remove_prefix(2 + length_bytes);
  if (file.size() < length) return cut_short;
  const absl::string_view dictionary = file.substr(0, length);
  file.remove_prefix(length);
  return ParseHeader(dictionary);
}

// The elements in row-major order and the host's byte order.
std::string Normalised(const Header& header, absl::string_view data) {
  const int64_t width = header.element_bytes;
  std::string result(data);
  if (header.fortran_order) {
    const ir::Dims strides = ir::DenseStrides(header.shape);
    for (int64_t source = 0; source * width < std::ssize(data); ++source) {
      int64_t target = 0;
      int64_t rest = source;
      for (size_t axis = 0; axis < strides.size(); rest /= header.shape[axis++]) {
        target += rest % header.shape[axis] * strides[axis];
      }
      std::memcpy(&result[target * width], &data[source * width], width);
    }
  }
  for (auto at = result.begin(); header.big_endian && at != result.end(); at += width) {
    std::reverse(at, at + width);
  }
  if (header.kind == 'b') std::ranges::replace_if(result, std::identity(), 1);
  return result;
}

absl::StatusOr<ir::Tensor> ToTensor(const Header& header, const std::string& data) {
  const ir::DType dtype = EnumNamed<ir::DType>(header.TypeName()).value_or(ir::DType::kU8);
  KILN_ASSIGN_OR_RETURN(ir::Tensor tensor, ir::Tensor::Allocate({dtype, header.shape}));
  std::ranges::copy(std::as_bytes(std::span(data)), tensor.mutable_bytes().data());
  return tensor;
}

}  // namespace

absl::StatusOr<ir::Tensor> ParseNpy(absl::string_view file) {
  KILN_ASSIGN_OR_RETURN(const Header header, ConsumeHeader(file));
  const ir::TensorType widest{ir::DType::kI64, header.shape};
  KILN_RETURN_IF_ERROR(ir::CheckType(widest));
  const int64_t bytes = widest.elements() * header.element_bytes;
  if (std::ssize(file) != bytes) {
    return Invalid(std::ssize(file) < bytes ? "the file is cut short: " : "the file is too long: ",
                   header.TypeName(), ir::ShapeToString(header.shape), " needs ", bytes,
                   " bytes, but it has ", file.size());
  }
  return ToTensor(header, Normalised(header, file));
}

std::string EncodeNpy(const ir::Tensor& tensor) {
  const ir::TensorType& type = tensor.type();
  const ir::Tensor stored =
      type.dtype == ir::DType::kBF16 || (ir::IsFloat(type.dtype) && ir::SizeOf(type.dtype) == 1)
          ? ir::Tensor::FromDoubles(ir::DType::kF32, type.shape, tensor.ToDoubles())
          : tensor;
  const ir::DType dtype = stored.type().dtype;
  std::string header =
      absl::StrCat("{'descr': '", ir::SizeOf(dtype) == 1 ? "|" : "<", NameOf(dtype).substr(0, 1),
                   ir::SizeOf(dtype), "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(type.shape, ", "), type.rank() == 1 ? "," : "", "), }");
  constexpr int64_t kPreambleBytes = 10;
  constexpr int64_t kAlignment = 64;
  header.resize(RoundUp(kPreambleBytes + std::ssize(header) + 1, kAlignment) - kPreambleBytes, ' ');
  header.back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(header.size() % 256),
                                          static_cast<char>(header.size() / 256)};
  const absl::string_view data(reinterpret_cast<const char*>(stored.bytes().data()),
                               stored.bytes().size());
  return absl::StrCat(kMagic, version_and_length, header, data);
}

}  // namespace kiln::tools
