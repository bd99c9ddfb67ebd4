// Host code's tiling for the Matmul class. The choices are Kiln's own, and may differ from the
// vendor's.
#ifndef KILN_ASCEND_C_TILING_TILING_API_H_
#define KILN_ASCEND_C_TILING_TILING_API_H_

#include <algorithm>
#include <cstring>
#include <iostream>  // Samples count on it.

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

// The kernel headers define these names as macros, and here they are enumerators.
#undef DT_FLOAT
#undef DT_FLOAT16
#undef DT_INT8
#undef DT_INT32
#undef DT_UINT8
#undef DT_BF16
#define KILN_NO_TYPE_MACROS

namespace optiling {

struct TCubeTiling {
#define KILN_FIELD(name)                           \
  int32_t get_##name() const { return data.name; } \
  void set_##name(int32_t value) { data.name = value; }
  KILN_CUBE_TILING_FIELDS(KILN_FIELD)
#undef KILN_FIELD
  size_t GetDataSize() const { return sizeof data; }
  void SaveToBuffer(void* buffer, size_t bytes) const {
    std::memcpy(buffer, &data, std::min(bytes, sizeof data));
  }

  AscendC::tiling::TCubeTiling data;
};

}  // namespace optiling

namespace matmul_tiling {

enum class TPosition {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  TSCM
};
enum class CubeFormat { ND, NZ, ND_ALIGN, VECTOR };
enum class DataType {
  DT_FLOAT,
  DT_FLOAT16,
  DT_INT8,
  DT_INT32,
  DT_UINT8,
  DT_BF16 = 27,
  DT_BFLOAT16 = DT_BF16
};
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class DequantType { SCALAR, TENSOR };

class MatmulApiTiling {
 public:
  MatmulApiTiling() = default;
  explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) {}

  int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false) {
    return Set(bytes_, type == DataType::DT_FLOAT ? 4 : type == DataType::DT_INT8 ? 1 : 2);
  }
  int32_t SetBType(TPosition, CubeFormat, DataType, bool = false) { return 0; }
  int32_t SetCType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetBiasType(TPosition, CubeFormat, DataType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  int32_t SetBufferSpace(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
  void SetMatmulConfigParams(int32_t = 1, bool = false) {}
  int32_t EnableBias(bool bias = false) { return Set(t_.isBias, bias); }
  int32_t SetBias(bool bias = false) { return EnableBias(bias); }
  int32_t SetTraverse(MatrixTraverse order) {
    return Set(t_.iterateOrder, order == MatrixTraverse::FIRSTN);
  }
  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return Set(shape_, m, n, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return Set(t_.M, m) + Set(t_.N, n) + Set(t_.Ka, ka) + Set(t_.Kb, kb);
  }
  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return Set(base_, m, n, k);
  }
  int32_t GetBaseM() const { return t_.baseM; }
  int32_t GetBaseN() const { return t_.baseN; }
  int32_t GetBaseK() const { return t_.baseK; }

  // Gives -1 if there is no tiling.
  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    const int32_t whole[] = {t_.M, t_.N, t_.Ka};
    for (int i = 0; i < 3; ++i) {
      if (shape_[i] <= 0) shape_[i] = whole[i];
      if (shape_[i] <= 0 || cores_ <= 0) return -1;
    }
    if (t_.M == 0) SetOrgShape(shape_[0], shape_[1], shape_[2]);
    Split();
    if (!Block()) return -1;
    tiling = t_;
    return 0;
  }
  int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.data); }

 protected:
  static int32_t Set(int32_t& field, int32_t value) {
    field = value;
    return 0;
  }
  static int32_t Set(int32_t (&sizes)[3], int32_t m, int32_t n, int32_t k) {
    return Set(sizes[0], m) + Set(sizes[1], n) + Set(sizes[2], k);
  }
  static int32_t Parts(int32_t size, int32_t step) { return (size + step - 1) / step; }

  AscendC::tiling::TCubeTiling t_;
  int32_t cores_ = 1;
  int32_t shape_[3] = {}, single_[3] = {}, base_[3] = {}, align_[3] = {16, 16, 16};

 private:
  // Of the grids of cores, this takes the one whose busiest core has the least work, and then the
  // one that splits the rows most.
  void Split() {
    const auto share = [&](int axis, int32_t parts) {
      if (single_[axis] > 0) return single_[axis];
      const int32_t step = std::max(align_[axis], base_[axis]);
      return std::min(shape_[axis], Parts(Parts(shape_[axis], parts), step) * step);
    };
    int64_t least = INT64_MAX;
    for (int32_t rows = cores_; rows >= 1; --rows) {
      const int32_t m = share(0, rows);
      const int32_t n = share(1, cores_ / rows);
      const int32_t used = Parts(shape_[0], m) * Parts(shape_[1], n);
      const int64_t work = int64_t{m} * n * Parts(used, cores_);
      if (work >= least) continue;
      least = work;
      t_.singleCoreM = m;
      t_.singleCoreN = n;
      t_.usedCoreNum = std::min(used, cores_);
    }
    t_.singleCoreK = single_[2] > 0 ? single_[2] : shape_[2];
  }

  bool Block() {
    constexpr int32_t kL0 = 64 * 1024, kL0C = 128 * 1024, kL1 = 512 * 1024;
    const int32_t step = bytes_ == 1 ? 32 : 16;
    const auto choose = [&](int axis, int32_t size, int32_t most) {
      return base_[axis] > 0
                 ? base_[axis]
                 : std::min(Parts(size, step) * step, std::max(most / step * step, step));
    };
    t_.baseM = choose(0, t_.singleCoreM, base_[1] > 0 ? std::min(128, kL0C / 4 / base_[1]) : 128);
    t_.baseN = choose(1, t_.singleCoreN, std::min(256, kL0C / 4 / t_.baseM));
    const int32_t widest = std::max(t_.baseM, t_.baseN);
    t_.baseK = choose(2, t_.singleCoreK, kL0 / 2 / bytes_ / widest);
    t_.stepM = t_.stepN = 1;
    const auto steps = [&](int32_t side) {
      return std::clamp(kL1 / 4 / bytes_ / side / t_.baseK, 1, Parts(t_.singleCoreK, t_.baseK));
    };
    t_.stepKa = steps(t_.baseM + t_.baseN);
    t_.stepKb = steps(t_.baseN);
    t_.depthA1 = 2 * t_.stepKa;
    t_.depthB1 = 2 * t_.stepKb;
    t_.dbL0A = t_.dbL0B = 2;
    t_.dbL0C = t_.baseM * t_.baseN * 8 <= kL0C ? 2 : 1;
    return t_.baseM * t_.baseN * 4 <= kL0C && widest * t_.baseK * bytes_ <= kL0;
  }

  int32_t bytes_ = 2;
};

class MultiCoreMatmulTiling : public MatmulApiTiling {
 public:
  using MatmulApiTiling::MatmulApiTiling;

  int32_t SetDim(int32_t cores) { return Set(cores_, cores); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return Set(single_, m, n, k);
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    return Set(align_, m > 0 ? m : 16, n > 0 ? n : 16, k);
  }
  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    return Set(m, t_.singleCoreM) + Set(n, t_.singleCoreN) + Set(k, t_.singleCoreK);
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
    if (t_.singleCoreM == 0) return -1;
    return Set(cores, t_.usedCoreNum) + Set(along_m, Parts(shape_[0], t_.singleCoreM)) +
           Set(along_n, Parts(shape_[1], t_.singleCoreN));
  }
};

}  // namespace matmul_tiling

#endif  // KILN_ASCEND_C_TILING_TILING_API_H_
