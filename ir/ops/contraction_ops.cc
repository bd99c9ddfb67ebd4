// matmul, conv and pool.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/arithmetic.h"
#include "base/status.h"
#include "ir/elements.h"
#include "ir/ops/core_ops.h"
#include "ir/ops/definition.h"
#include "ir/ops/epilogue.h"
#include "ir/ops/geometry.h"
#include "ir/ops/strided.h"
#include "ir/storage.h"

namespace kiln::ir::ops {
namespace {

// What matmul and conv share: two factors of one type, and a bias and a scale for each of
// `channels`. Gives the result's type.
absl::StatusOr<DType> CheckProduct(const OpCall& call, int64_t channels, Activation activation) {
  const DType dtype = TypeOf(call, 0)->dtype;
  if (!IsFloat(dtype) && (dtype != DType::kI8 || activation != Activation::kNone))
    return Needs("floats, or i8 without an activation", call, 0);
  if (TypeOf(call, 1)->dtype != dtype)
    return Needs(absl::StrCat("both factors in ", NameOf(dtype)), call, 1);
  for (const size_t i : {2, 3}) {
    const TensorType* row = TypeOf(call, i);
    const TensorType needed{i == 2 && !IsFloat(dtype) ? DType::kI32 : DType::kF32, {channels}};
    if (row == nullptr ||
        ((row->dtype == needed.dtype || (IsFloat(dtype) && row->dtype == dtype)) &&
         (!row->ranked || std::ranges::equal(row->shape, needed.shape, MayEqual))))
      continue;
    return Needs(absl::StrCat(i == 2 ? "a bias" : "scales", " of type ", ToString(needed)), call,
                 i);
  }
  if (TypeOf(call, 3) == nullptr) return IsFloat(dtype) ? dtype : DType::kI32;
  if (IsFloat(dtype) || TypeOf(call, 2) == nullptr)
    return Invalid("scales need i8 factors and a bias");
  return dtype;
}

// Adds the bias along `channel_axis`, applies the activation or the scales, and rounds.
absl::Status StoreSums(const OpCall& call, std::vector<double>& sums, int channel_axis,
                       const auto& settings, Tensor& result) {
  const AxisView view = ViewFrom(result.type(), channel_axis);
  const auto row = [&](size_t i) {
    return TypeOf(call, i) ? call.inputs[i].value->ToDoubles() : std::vector<double>(view.size);
  };
  const std::vector<double> bias = row(2);
  const std::vector<double> scales = row(3);
  const bool wraps = !IsFloat(TypeOf(call, 0)->dtype);
  const bool requantizes = TypeOf(call, 3) != nullptr;
  for (int64_t i = 0; i < std::ssize(sums); ++i) {
    const int64_t channel = i / view.inner % view.size;
    sums[i] += bias[channel];
    if (wraps) sums[i] = static_cast<int32_t>(static_cast<int64_t>(sums[i]));
    if (requantizes)
      sums[i] = std::rint(static_cast<float>(sums[i]) * static_cast<float>(scales[channel])) +
                static_cast<float>(settings.zero_point);
    if (sums[i] < 0 && settings.activation != Activation::kNone)
      sums[i] = settings.activation == Activation::kRelu ? 0 : sums[i] * settings.slope;
  }
  if (!settings.epilogue.terms.empty())
    return FillByEpilogue(call, settings.epilogue, sums, channel_axis, result);
  StoreElements<double>(sums, result.type().dtype, result.mutable_bytes().data());
  return absl::OkStatus();
}

// One factor of a matmul, after its transposition.
struct Matrices {
  std::span<const int64_t> batch;
  int64_t rows = kUnknownDim;
  int64_t columns = kUnknownDim;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

Matrices MatricesOf(const TensorType& type, bool transposed) {
  if (!type.ranked) return {};
  const std::span<const int64_t> batch = std::span(type.shape).first(type.rank() - 2);
  const int64_t height = type.shape[type.rank() - 2];
  const int64_t width = type.shape.back();
  return transposed ? Matrices{batch, width, height, 1, width}
                    : Matrices{batch, height, width, width, 1};
}

absl::StatusOr<TensorType> InferMatMul(const OpCall& call) {
  KILN_RETURN_IF_ERROR(
      CheckInputs(WithoutEpilogueInputs(call), {{"a"},
                                                {.role = "b", .format = Format::kNZ},
                                                {.role = "bias", .optional = true},
                                                {.role = "scale", .optional = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<MatMulAttributes>(call.attributes));
  TensorType result{TypeOf(call, 0)->dtype};
  for (const size_t i : {0, 1}) {
    if (TypeOf(call, i)->ranked && TypeOf(call, i)->rank() < 2)
      return Needs("rank 2 or more", call, i);
    result.ranked &= TypeOf(call, i)->ranked;
  }
  const Matrices a = MatricesOf(*TypeOf(call, 0), settings.transpose_a);
  const Matrices b = MatricesOf(*TypeOf(call, 1), settings.transpose_b);
  KILN_ASSIGN_OR_RETURN(result.dtype, CheckProduct(call, b.columns, settings.activation));
  if (!MayEqual(a.columns, b.rows)) {
    return Invalid(Label(call, 0), " has ", a.columns, " columns, but ", Label(call, 1), " has ",
                   b.rows, " rows");
  }
  if (settings.part_depth != 0 &&
      (settings.part_depth < 0 || settings.part_depth % kPartDepthGrain != 0 || a.columns <= 0 ||
       !result.ranked || !IsFloat(result.dtype) || TypeOf(call, 2)))
    return Invalid("part_depth is a multiple of ", kPartDepthGrain,
                   ", for floats with a known depth and no bias");
  if (result.ranked) {
    KILN_ASSIGN_OR_RETURN(result.shape, Broadcast(a.batch, b.batch));
    result.shape.insert(result.shape.end(), {a.rows, b.columns});
  }
  KILN_ASSIGN_OR_RETURN(result, InferEpilogue(call, settings.epilogue, result, result.rank() - 1));
  if (settings.part_depth == 0) return result;
  result.shape.insert(result.shape.begin(), (a.columns - 1) / settings.part_depth + 1);
  return TensorType{DType::kF32, result.shape};
}

absl::Status FillMatMul(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<MatMulAttributes>(call.attributes));
  const Matrices a = MatricesOf(*TypeOf(call, 0), settings.transpose_a);
  const Matrices b = MatricesOf(*TypeOf(call, 1), settings.transpose_b);
  const std::span<const int64_t> batch =
      MatricesOf(result.type(), false).batch.subspan(settings.part_depth > 0 ? 1 : 0);
  const int64_t part_elements = Product(batch) * a.rows * b.columns;
  const std::vector<double> a_values = call.inputs[0].value->ToDoubles();
  const std::vector<double> b_values = call.inputs[1].value->ToDoubles();
  std::vector<double> sums(result.type().elements());
  double* sum_row = sums.data();
  StridedWalk a_walk(BroadcastAxes(a.batch, batch));
  StridedWalk b_walk(BroadcastAxes(b.batch, batch));
  while (!a_walk.done()) {
    const double* a_matrix = a_values.data() + a_walk.Next(1).source * a.rows * a.columns;
    const double* b_matrix = b_values.data() + b_walk.Next(1).source * b.rows * b.columns;
    for (int64_t m = 0; m < a.rows; ++m, sum_row += b.columns) {
      for (int64_t k = 0; k < a.columns; ++k) {
        const double factor = a_matrix[m * a.row_stride + k * a.column_stride];
        double* const part =
            sum_row + (settings.part_depth > 0 ? k / settings.part_depth * part_elements : 0);
        for (int64_t n = 0; n < b.columns; ++n)
          part[n] += factor * b_matrix[k * b.row_stride + n * b.column_stride];
      }
    }
  }
  return StoreSums(call, sums, result.type().rank() - 1, settings, result);
}

// The shape of `image` after a window has slid over it. Any size may be unknown.
absl::StatusOr<Dims> Slide(const WindowAttributes& window, Dims image,
                           std::span<const int64_t> kernel) {
  // An empty image with a kernel of 1 stands in for what is unknown, so that the rest is checked.
  std::array<int64_t, 2> known_image{};
  std::array<int64_t, 2> known_kernel{};
  for (int i = 0; i < 2; ++i) {
    known_image[i] = std::max<int64_t>(image[2 + i], 0);
    known_kernel[i] = IsKnown(kernel[i]) ? kernel[i] : 1;
  }
  KILN_ASSIGN_OR_RETURN(const auto axes, ResolveWindow(window, known_image, known_kernel));
  for (int i = 0; i < 2; ++i) {
    const WindowAxis& axis = axes[i];
    const bool keeps_size =
        axis.stride == 1 && axis.pad_before + axis.pad_after == (axis.kernel - 1) * axis.dilation;
    int64_t& size = image[2 + i];
    if (!IsKnown(kernel[i]) || (!IsKnown(size) && !keeps_size)) size = kUnknownDim;
    if (IsKnown(size)) size = axis.output;
  }
  return image;
}

// Calls visit(tap, output, input), with row-major positions, for each tap that lies in the image.
void ForEachTap(const std::array<WindowAxis, 2>& window, auto visit) {
  struct Reach {
    int64_t offset, begin, end;  // Outputs [begin, end) read the inputs output * stride + offset.
  };
  const auto reach = [](const WindowAxis& axis, int64_t tap) {
    const int64_t offset = tap * axis.dilation - axis.pad_before;
    const auto first_at = [&](int64_t input) {
      return CeilDiv(std::max<int64_t>(input - offset, 0), axis.stride);
    };
    return Reach{offset, first_at(0), std::min(first_at(axis.input), axis.output)};
  };
  const auto& [h, w] = window;
  for (int64_t kh = 0; kh < h.kernel; ++kh) {
    const Reach rows = reach(h, kh);
    for (int64_t kw = 0; kw < w.kernel && rows.begin < rows.end; ++kw) {
      const Reach columns = reach(w, kw);
      for (int64_t oh = rows.begin; oh < rows.end; ++oh) {
        const int64_t row_start = (oh * h.stride + rows.offset) * w.input + columns.offset;
        for (int64_t ow = columns.begin; ow < columns.end; ++ow) {
          visit(kh * w.kernel + kw, oh * w.output + ow, row_start + ow * w.stride);
        }
      }
    }
  }
}

absl::Status CheckConvFormats(const TensorType& x, const TensorType& w, int64_t groups) {
  if (x.format == Format::kND && w.format == Format::kND) return absl::OkStatus();
  if (x.format == Format::kNC1HWC0 && w.is_static()) {
    const int64_t block = BlockElements(x.dtype);
    const bool whole_blocks = w.shape[1] % block == 0 && w.shape[0] / groups % block == 0;
    if (w.format == Format::kDepthwise && w.shape[0] == groups && IsFloat(w.dtype))
      return absl::OkStatus();
    if (w.format == Format::kFractalZ && (groups == 1 || whole_blocks)) return absl::OkStatus();
  }
  return Invalid("no kernel convolves ", ToString(x), " with ", ToString(w), " in ", groups,
                 " groups");
}

absl::StatusOr<TensorType> InferConv(const OpCall& call) {
  const bool depthwise = TypeOf(call, 1) && TypeOf(call, 1)->format == Format::kDepthwise;
  KILN_RETURN_IF_ERROR(
      CheckInputs(WithoutEpilogueInputs(call),
                  {{.role = "x", .format = Format::kNC1HWC0},
                   {.role = "w", .format = depthwise ? Format::kDepthwise : Format::kFractalZ},
                   {.role = "bias", .optional = true},
                   {.role = "scale", .optional = true}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ConvAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(const Dims x, ShapeOfRank(call, 0, 4));
  KILN_ASSIGN_OR_RETURN(const Dims w, ShapeOfRank(call, 1, 4));
  KILN_ASSIGN_OR_RETURN(const DType dtype, CheckProduct(call, w[0], settings.activation));
  if (settings.pad_value != 0 && (IsFloat(dtype) || !std::in_range<int8_t>(settings.pad_value)))
    return Invalid("pad_value needs i8 factors, and must be one");
  const std::optional<int64_t> channels =
      IsKnown(w[1]) ? CheckedMul(w[1], settings.groups) : kUnknownDim;
  if (settings.groups < 1 || !channels || (IsKnown(w[0]) && w[0] % settings.groups != 0)) {
    return Invalid("the weights ", ShapeToString(w), " cannot form ", settings.groups, " groups");
  }
  if (!MayEqual(*channels, x[1])) {
    return Invalid("the weights expect ", *channels, " input channels, but ", Label(call, 0),
                   " has ", x[1]);
  }
  KILN_RETURN_IF_ERROR(CheckConvFormats(*TypeOf(call, 0), *TypeOf(call, 1), settings.groups));
  KILN_ASSIGN_OR_RETURN(Dims shape, Slide(settings.window, x, std::span(w).subspan(2)));
  shape[1] = w[0];
  if (depthwise && !settings.epilogue.terms.empty())
    return Invalid("a depthwise convolution takes no epilogue");
  return InferEpilogue(call, settings.epilogue, {dtype, shape, TypeOf(call, 0)->format}, 1);
}

absl::Status FillConv(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<ConvAttributes>(call.attributes));
  const std::span<const int64_t> x = TypeOf(call, 0)->shape;
  const std::span<const int64_t> w = TypeOf(call, 1)->shape;
  KILN_ASSIGN_OR_RETURN(const auto window,
                        ResolveWindow(settings.window, x.subspan(2), w.subspan(2)));
  const std::vector<double> images = call.inputs[0].value->ToDoubles();
  const std::vector<double> weights = call.inputs[1].value->ToDoubles();
  const auto pad = static_cast<double>(settings.pad_value);
  std::vector<double> sums(result.type().elements());
  for (int64_t n = 0; n < x[0]; ++n) {
    for (int64_t m = 0; m < w[0]; ++m) {
      double* plane = &sums[(n * w[0] + m) * window[0].output * window[1].output];
      const int64_t first_channel = m / (w[0] / settings.groups) * w[1];
      for (int64_t c = 0; c < w[1]; ++c) {
        const double* image = images.data() + (n * x[1] + first_channel + c) * x[2] * x[3];
        const double* kernel = &weights[(m * w[1] + c) * w[2] * w[3]];
        ForEachTap(window, [&](int64_t tap, int64_t output, int64_t input) {
          plane[output] += kernel[tap] * (image[input] - pad);
        });
        // That took the padding's value from the image. Here it comes back, under every tap.
        const double padding =
            pad == 0 ? 0 : pad * std::accumulate(kernel, kernel + w[2] * w[3], 0.0);
        for (int64_t i = 0; padding != 0 && i < window[0].output * window[1].output; ++i)
          plane[i] += padding;
      }
    }
  }
  return StoreSums(call, sums, 1, settings, result);
}

absl::StatusOr<TensorType> InferPool(const OpCall& call) {
  KILN_RETURN_IF_ERROR(CheckInputs(call, {{.role = "x", .format = Format::kNC1HWC0}}));
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<PoolAttributes>(call.attributes));
  KILN_ASSIGN_OR_RETURN(const Dims image, ShapeOfRank(call, 0, 4));
  const TensorType& x = *TypeOf(call, 0);
  const bool small_integer = x.dtype == DType::kI8 || x.dtype == DType::kU8;
  if (!IsFloat(x.dtype) && !(small_integer && settings.kind == Pooling::kMax)) {
    return Needs("floats, or 8-bit integers for a maximum", call, 0);
  }
  KILN_RETURN_IF_ERROR(ResolveWindow(settings.window, Dims{0, 0}, settings.kernel).status());
  KILN_ASSIGN_OR_RETURN(const Dims shape, Slide(settings.window, image, settings.kernel));
  return TensorType{x.dtype, shape, x.format};
}

absl::Status FillPool(const OpCall& call, Tensor& result) {
  KILN_ASSIGN_OR_RETURN(const auto settings, Decode<PoolAttributes>(call.attributes));
  const std::span<const int64_t> x = TypeOf(call, 0)->shape;
  KILN_ASSIGN_OR_RETURN(const auto window,
                        ResolveWindow(settings.window, x.subspan(2), settings.kernel));
  const auto& [h, w] = window;
  const bool maximum = settings.kind == Pooling::kMax;
  const std::vector<double> images = call.inputs[0].value->ToDoubles();
  const double lowest = -std::numeric_limits<double>::infinity();
  std::vector<double> totals(result.type().elements(), maximum ? lowest : 0.0);
  for (int64_t channel = 0; channel < x[0] * x[1]; ++channel) {
    const double* image = images.data() + channel * x[2] * x[3];
    double* plane = &totals[channel * h.output * w.output];
    ForEachTap(window, [&](int64_t /*tap*/, int64_t output, int64_t input) {
      if (!maximum) {
        plane[output] += image[input];
      } else if (image[input] > plane[output] || std::isnan(image[input])) {
        plane[output] = image[input];
      }
    });
    for (int64_t i = 0; !maximum && i < h.output * w.output; ++i) {
      const int64_t taps =
          CountedTaps(settings.kind, h, i / w.output) * CountedTaps(settings.kind, w, i % w.output);
      plane[i] /= static_cast<double>(std::max<int64_t>(taps, 1));
    }
  }
  StoreElements<double>(totals, result.type().dtype, result.mutable_bytes().data());
  return absl::OkStatus();
}

int64_t ConvMacs(const OpCall& call, const TensorType& output) {
  return output.elements() * Product(std::span(TypeOf(call, 1)->shape).subspan(1));
}

int64_t MatMulMacs(const OpCall& call, const TensorType& output) {
  const int64_t depth =
      Product(std::span(TypeOf(call, 0)->shape).last(2)) / output.shape[output.rank() - 2];
  return output.elements() / (call.attributes.contains("part_depth") ? output.shape[0] : 1) * depth;
}

}  // namespace

constinit const OpSchema kMatMul =
    DefineOp<InferMatMul, FillMatMul>("matmul").With({.precision = PrecisionRule::kNarrows,
                                                      .wide_inputs = InputsFrom(2),
                                                      .multiplies = true,
                                                      .reads_all_inputs = true,
                                                      .macs = MatMulMacs});
constinit const OpSchema kConv =
    DefineOp<InferConv, FillConv>("conv").With({.precision = PrecisionRule::kNarrows,
                                                .wide_inputs = InputsFrom(2),
                                                .blocked = BlockedInputs::kFirstAlways,
                                                .multiplies = true,
                                                .macs = ConvMacs});
constinit const OpSchema kPool = DefineOp<InferPool, FillPool>("pool").With(
    {.precision = PrecisionRule::kNarrows, .blocked = BlockedInputs::kFirstAlways});

}  // namespace kiln::ir::ops
