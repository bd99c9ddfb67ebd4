#include "ir/onnx/tensor_proto.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/elements.h"
#include "ir/stand_in.h"
#include "third_party/onnx/onnx.pb.h"

namespace kiln::ir {
namespace {

namespace fs = std::filesystem;
using onnx::TensorProto;

struct OnnxType {
  const char* name;
  std::optional<DType> type = std::nullopt;
};

// By TensorProto::DataType. The schema that Kiln is built with lacks the later ones.
constexpr auto kOnnxTypes = std::to_array<OnnxType>({
    {"undefined"},
    {"float", DType::kF32},
    {"uint8", DType::kU8},
    {"int8", DType::kI8},
    {"uint16", DType::kU16},
    {"int16", DType::kI16},
    {"int32", DType::kI32},
    {"int64", DType::kI64},
    {"string"},
    {"bool", DType::kBool},
    {"float16", DType::kF16},
    {"double", DType::kF64},
    {"uint32", DType::kU32},
    {"uint64", DType::kU64},
    {"complex64"},
    {"complex128"},
    {"bfloat16", DType::kBF16},
    {"float8e4m3fn", DType::kF8E4M3FN},
    {"float8e4m3fnuz", DType::kF8E4M3FNUZ},
    {"float8e5m2", DType::kF8E5M2},
    {"float8e5m2fnuz", DType::kF8E5M2FNUZ},
    {"uint4", DType::kU4},
    {"int4", DType::kI4},
    {"float4e2m1", DType::kF4E2M1},
    {"float8e8m0", DType::kF8E8M0},
    {"uint2", DType::kU2},
    {"int2", DType::kI2},
    {"float6e2m3"},
    {"float6e3m2"},
});

// ONNX packs elements of fewer than 8 bits, from the low bits of a byte up.
int64_t PackedBytes(const TensorType& type) {
  const int bits = BitsOf(type.dtype);
  return bits < 8 ? CeilDiv(type.elements(), 8 / bits) : type.elements() * SizeOf(type.dtype);
}

absl::StatusOr<Tensor> Unpacked(const TensorType& type, const std::byte* packed) {
  KILN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  const int bits = BitsOf(type.dtype);
  const int sign = TraitsOf(type.dtype).kind == NumberKind::kSigned ? 1 << (bits - 1) : 0;
  for (int64_t bit = 0; std::byte & element : tensor.mutable_bytes()) {
    const int code = static_cast<int>(packed[bit / 8]) >> (bit % 8) & ((1 << bits) - 1);
    element = static_cast<std::byte>((code ^ sign) - sign);
    bit += bits;
  }
  return tensor;
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

// Raw data is little-endian, as every supported host is.
absl::StatusOr<Tensor> FromRawBytes(const TensorType& type, std::shared_ptr<const std::byte> raw) {
  if (BitsOf(type.dtype) < 8) return Unpacked(type, raw.get());
  const bool aligned = reinterpret_cast<uintptr_t>(raw.get()) % SizeOf(type.dtype) == 0;
  if (aligned && type.dtype != DType::kBool && raw != nullptr)
    return Tensor::Wrap(type, std::move(raw));
  KILN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  const std::span<std::byte> bytes = tensor.mutable_bytes();
  if (bytes.empty()) return tensor;
  std::ranges::transform(std::span(raw.get(), bytes.size()), bytes.begin(), [&](std::byte byte) {
    return type.dtype == DType::kBool ? static_cast<std::byte>(byte != std::byte{0}) : byte;
  });
  return tensor;
}

// The numbers are stored as `stored`, if they are the bits of the elements.
template <typename Number>
absl::StatusOr<Tensor> FromNumbers(const TensorType& type, std::span<const Number> values,
                                   std::optional<DType> stored = std::nullopt) {
  if (std::ssize(values) != type.elements()) {
    return Invalid(ToString(type), " needs ", type.elements(), " values, but has ", values.size());
  }
  KILN_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type));
  StoreElements(values, stored.value_or(type.dtype), tensor.mutable_bytes().data());
  return tensor;
}

absl::StatusOr<Tensor> FromTypedField(const TensorType& type, const TensorProto& proto) {
  const auto all = [](const auto& field) { return std::span(field.data(), field.size()); };
  if (proto.data_type() == TensorProto::DOUBLE) return FromNumbers(type, all(proto.double_data()));
  if (type.dtype == DType::kF32) return FromNumbers(type, all(proto.float_data()));
  if (type.dtype == DType::kI64) return FromNumbers(type, all(proto.int64_data()));
  if (type.dtype == DType::kU32 || type.dtype == DType::kU64)
    return FromNumbers(type, all(proto.uint64_data()));
  const std::vector<int64_t> values(proto.int32_data().begin(), proto.int32_data().end());
  if (BitsOf(type.dtype) < 8) {
    KILN_ASSIGN_OR_RETURN(const Tensor packed,
                          FromNumbers({DType::kU8, {PackedBytes(type)}}, all(values)));
    return Unpacked(type, packed.bytes().data());
  }
  if (!IsFloat(type.dtype)) return FromNumbers(type, all(values));
  // The field holds the bits of the shorter floats.
  return FromNumbers(type, all(values), SizeOf(type.dtype) == 1 ? DType::kU8 : DType::kU16);
}

}  // namespace

absl::StatusOr<DType> DTypeFromOnnx(int64_t data_type) {
  if (data_type < 0 || data_type >= std::ssize(kOnnxTypes))
    return Unsupported("the element type is not one that ONNX 1.24 defines (it is number ",
                       data_type, ")");
  if (const std::optional<DType> type = kOnnxTypes[data_type].type) return *type;
  return Unsupported("element type ", kOnnxTypes[data_type].name, " is not supported");
}

absl::StatusOr<Tensor> TensorDecoder::External(const TensorProto& proto, const TensorType& type) {
  if (!no_weights_ || IsSmallWeight(type)) {
    auto bytes = ExternalBytes(proto, PackedBytes(type));
    if (bytes.ok()) return FromRawBytes(type, *std::move(bytes));
    if (!no_weights_ || !absl::IsNotFound(bytes.status())) return bytes.status();
    if (type.rank() == 0 || type.dtype == DType::kI64 || type.dtype == DType::kBool)
      return Annotate(bytes.status(),
                      absl::StrCat(ToString(type), " is no weight, so its values are needed"));
  }
  std::string place;
  for (const auto& entry : proto.external_data())
    absl::StrAppend(&place, entry.key(), entry.value());
  return StandIn(type, place);
}

absl::StatusOr<Tensor> TensorDecoder::Decode(TensorProto& proto) {
  TensorType type{.shape = Dims(proto.dims().begin(), proto.dims().end())};
  KILN_ASSIGN_OR_RETURN(type.dtype, DTypeFromOnnx(proto.data_type()));
  if (!type.is_static())
    return Invalid("the shape [", absl::StrJoin(type.shape, ","), "] has a negative size");
  KILN_RETURN_IF_ERROR(CheckType(type));
  const int64_t size = PackedBytes(type);

  if (proto.data_location() == TensorProto::EXTERNAL) return External(proto, type);
  if (proto.raw_data().empty()) return FromTypedField(type, proto);
  const auto raw = std::make_shared<const std::string>(std::move(*proto.mutable_raw_data()));
  if (std::ssize(*raw) != size)
    return Invalid(ToString(type), " needs ", size, " bytes, but has ", raw->size());
  return FromRawBytes(type, {raw, reinterpret_cast<const std::byte*>(raw->data())});
}

absl::StatusOr<std::shared_ptr<const std::byte>> TensorDecoder::ExternalBytes(
    const TensorProto& proto, int64_t size) {
  std::string location;
  int64_t offset = 0;
  int64_t length = size;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    int64_t* number = entry.key() == "offset"   ? &offset
                      : entry.key() == "length" ? &length
                                                : nullptr;
    if (number != nullptr && (!absl::SimpleAtoi(entry.value(), number) || *number < 0)) {
      return Invalid("the external data's ", entry.key(), " must be a count of bytes, but is \"",
                     entry.value(), "\"");
    }
  }
  if (length != size)
    return Invalid("the tensor needs ", size, " bytes, but its external data has ", length);
  std::weak_ptr<const std::byte>& known = ranges_[{location, offset, size}];
  if (std::shared_ptr<const std::byte> bytes = known.lock()) return bytes;
  KILN_ASSIGN_OR_RETURN(const InputFile file, Open(location));
  if (offset > file.size() - size) {
    return Invalid("the external data file \"", location, "\" is cut short: the tensor needs ",
                   size, " bytes at offset ", offset, ", but the file has ", file.size());
  }
  KILN_ASSIGN_OR_RETURN(std::shared_ptr<const std::byte> bytes, file.Read(offset, size));
  known = bytes;
  return bytes;
}

absl::StatusOr<InputFile> TensorDecoder::Open(const std::string& location) {
  std::error_code ignored;
  const fs::path path = file_.parent_path() / location;
  const fs::path folder = fs::canonical(fs::absolute(file_, ignored).parent_path(), ignored);
  const fs::path target = fs::weakly_canonical(folder / location, ignored);
  // Download caches link both the model and its data to files in one other folder.
  const bool cached = IsWithin((folder / location).lexically_normal(), folder) &&
                      target.parent_path() == fs::canonical(file_, ignored).parent_path();
  const bool within = IsWithin(target, folder) || cached;
  if (location.empty() || location.find('\0') != std::string::npos ||
      fs::path(location).is_absolute() || !within) {
    return Invalid("external data must lie in the model's folder, but its location is \"", location,
                   "\"");
  }
  KILN_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  if (versions_.try_emplace(location, file.version()).first->second != file.version())
    return Invalid(path.string(), ": the file changed while it was being read");
  return file;
}

}  // namespace kiln::ir
