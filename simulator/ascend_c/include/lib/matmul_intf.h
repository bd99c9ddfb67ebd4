// Ascend C: the Matmul class. On a cube core it issues the instructions itself. On the vector cores
// of a mixed kernel it asks the block's cube core to, and waits for the answer.
#ifndef KILN_ASCEND_C_LIB_MATMUL_INTF_H_
#define KILN_ASCEND_C_LIB_MATMUL_INTF_H_

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

enum class CubeFormat { ND, NZ, ND_ALIGN, VECTOR };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };

enum class BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255
};

// Kiln has one way to multiply. Of a configuration it uses only the sizes, the order, and whether
// one load brings several blocks. The other fields choose among ways that give the same values.
// Those that would not are left out.
struct MatmulConfig {
  bool doNorm = true, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0,
           stepN = 0, baseMN = 0, singleCoreMN = 0;
  bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false,
       doSpecialMDL = false, enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true,
       enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, enableStaticPadZeros = false, enableKdimReorderLoad = false;
};
struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};
struct MatmulFuncParams {
  bool intrinsicsLimit = false, enVecND2NZ = false, enableDoubleCache = false,
       enableL1CacheUB = false;
  uint32_t doMTE2Preload = 0;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableReuse = true, enableUBReuse = true;
};
constexpr MatmulConfig GetNormalConfig(bool = false, bool = false, bool = false,
                                       BatchMode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType = ScheduleType::INNER_PRODUCT, bool = true,
                                       bool = false, BatchOutMode = BatchOutMode::SINGLE_BATCH) {
  return {.iterateOrder = order};
}
constexpr MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false,
                                    bool = false, bool = false, bool = false, bool = true,
                                    bool = true, bool = false, bool = false, bool = false) {
  return {.doNorm = false, .doMultiDataLoad = true};
}
constexpr MatmulConfig GetSpecialMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false,
                                           bool = false, bool = false) {
  return {.doNorm = false, .doSpecialMDL = true};
}
constexpr MatmulConfig GetIBShareNormConfig(bool = false, bool = false, bool = false,
                                            BatchMode = BatchMode::BATCH_LESS_THAN_L1, bool = false,
                                            bool = true) {
  return {.doNorm = false, .doIBShareNorm = true};
}
constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool = false,
                                      bool = false, BatchMode = BatchMode::BATCH_LESS_THAN_L1) {
  return {false, true, false, m, n, k};
}
template <MatmulConfigMode kMode, typename... Parameters>
constexpr MatmulConfig GetMMConfig(const Parameters&... parameters) {
  MatmulConfig config = {.doNorm = kMode == MatmulConfigMode::CONFIG_NORM,
                         .doMultiDataLoad = kMode == MatmulConfigMode::CONFIG_MDL};
  [[maybe_unused]] const auto apply = [&]<typename Given>(const Given& given) {
    if constexpr (std::is_same_v<Given, MatmulFuncParams>) {
      config.iterateOrder = given.iterateOrder;
    } else {
      config.singleCoreM = given.singleCoreM;
      config.singleCoreN = given.singleCoreN;
      config.singleCoreK = given.singleCoreK;
      config.basicM = given.basicM;
      config.basicN = given.basicN;
      config.basicK = given.basicK;
    }
  };
  (apply(parameters), ...);
  return config;
}
inline constexpr MatmulConfig CFG_NORM, CFG_MDL = GetMDLConfig(),
                                        CFG_IBSHARE_NORM = GetIBShareNormConfig();

// A tiling that is known when the kernel is compiled. A size of -1 is left to the tiling data.
struct MatmulApiStaticTiling {
  int32_t usedCoreNum = -1, M = -1, N = -1, Ka = -1, Kb = -1, singleCoreM = -1, singleCoreN = -1,
          singleCoreK = -1, baseM = -1, baseN = -1, baseK = -1, depthA1 = -1, depthB1 = -1,
          stepM = -1, stepN = -1, isBias = -1, iterateOrder = -1, stepKa = -1, stepKb = -1,
          dbL0A = -1, dbL0B = -1, dbL0C = -1;
  MatmulConfig cfg;
};

namespace kiln::abi {

constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulApiStaticTiling& given) { return given; }
constexpr MatmulApiStaticTiling StaticTilingOf(const MatmulConfig& config) {
  const auto known = [](uint32_t size) { return size == 0 ? -1 : static_cast<int32_t>(size); };
  return {.singleCoreM = known(config.singleCoreM),
          .singleCoreN = known(config.singleCoreN),
          .singleCoreK = known(config.singleCoreK),
          .baseM = known(config.basicM),
          .baseN = known(config.basicN),
          .baseK = known(config.basicK),
          .cfg = config};
}

}  // namespace kiln::abi

namespace AscendC {

using ::CubeFormat, ::LayoutMode, ::TCubeTiling;

template <TPosition kPosition, CubeFormat kFormat, typename Element, bool kMayTranspose = false,
          LayoutMode kLayout = LayoutMode::NONE, bool = false>
struct MatmulType {
  static_assert(kLayout == LayoutMode::NONE, "Kiln lacks batches in the Matmul class");
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kMayTranspose;
};

// Two loads of each factor fit in L1.
template <typename A, typename, typename, typename>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1_bytes = 512 << 10) {
  MatmulApiStaticTiling t = abi::StaticTilingOf(config);
  const int32_t step = (t.baseM + t.baseN) * t.baseK * static_cast<int32_t>(sizeof(typename A::T));
  t.stepM = t.stepN = 1;
  t.stepKa = t.stepKb = l1_bytes / 2 > step ? l1_bytes / 2 / step : 1;
  t.depthA1 = t.depthB1 = 2 * t.stepKa;
  return t;
}

template <auto kCopyOut = nullptr, auto kCopyA = nullptr, auto kCopyB = nullptr>
struct MatmulCallBackFunc {
  static constexpr bool kIsEmpty = kCopyOut == nullptr && kCopyA == nullptr && kCopyB == nullptr;
};

template <typename A, typename B, typename C, typename Bias = C, const auto& kConfig = CFG_NORM,
          typename CallBacks = MatmulCallBackFunc<>>
class MatmulImpl {
 public:
  using SrcAT = typename A::T;
  using SrcBT = typename B::T;
  using DstT = typename C::T;
  using BiasT = typename Bias::T;
  static_assert(C::format != CubeFormat::ND_ALIGN, "Kiln lacks CubeFormat::ND_ALIGN");
  static_assert(CallBacks::kIsEmpty, "Kiln lacks the callbacks of MatmulCallBackFunc");

  void Init(const TCubeTiling* t, TPipe* = nullptr) {
    (void)&abi::kNoted<abi::Probe::kUsesCube, A>;
    constexpr MatmulApiStaticTiling kFixed = abi::StaticTilingOf(kConfig);
    constexpr IterateOrder kOrder = kFixed.cfg.iterateOrder;
    const auto size = [](int32_t fixed, int32_t given) { return fixed > 0 ? fixed : given; };
    // Without tiling data, the matrices are one core's part until SetOrgShape says otherwise.
    const TCubeTiling whole = {.M = kFixed.singleCoreM,
                               .N = kFixed.singleCoreN,
                               .Ka = kFixed.singleCoreK,
                               .Kb = kFixed.singleCoreK};
    if (t == nullptr) t = &whole;
    const auto steps = [&](int32_t fixed, int32_t given) {
      return kFixed.cfg.doNorm ? 1 : ::max(size(fixed, given), 1);
    };
    call_.shape = {
        t->M,
        t->N,
        t->Ka,
        t->Kb,
        t->N,
        size(kFixed.singleCoreM, t->singleCoreM),
        size(kFixed.singleCoreN, t->singleCoreN),
        size(kFixed.singleCoreK, t->singleCoreK),
        size(kFixed.baseM, t->baseM),
        size(kFixed.baseN, t->baseN),
        size(kFixed.baseK, t->baseK),
        steps(kFixed.stepKa, t->stepKa),
        steps(kFixed.stepKb, t->stepKb),
        kOrder == IterateOrder::UNDEF ? t->iterateOrder == 0 : kOrder == IterateOrder::ORDER_M};
    next_ = 0;
  }
  void SetSubBlockIdx(uint8_t) {}

  void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
  void SetOrgShape(int m, int n, int ka, int kb, int c_columns = 0) {
    abi::MatmulShape& s = call_.shape;
    s.m = m;
    s.n = n;
    s.ka = ka;
    s.kb = kb;
    s.c_columns = c_columns != 0 ? c_columns : n;
  }
  void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
  void SetTail(int m = -1, int n = -1, int k = -1) {
    if (m != -1) call_.shape.single_m = m;
    if (n != -1) call_.shape.single_n = n;
    if (k != -1) call_.shape.single_k = k;
    next_ = 0;
  }

  template <template <typename> class Tensor>
  void SetTensorA(const Tensor<SrcAT>& tensor, bool transposed = false) {
    call_.a = {tensor.ref(), A::format == CubeFormat::NZ, transposed};
    next_ = 0;
  }
  template <template <typename> class Tensor>
  void SetTensorB(const Tensor<SrcBT>& tensor, bool transposed = false) {
    call_.b = {tensor.ref(), B::format == CubeFormat::NZ, transposed};
    next_ = 0;
  }
  template <template <typename> class Tensor>
  void SetBias(const Tensor<BiasT>& tensor) {
    call_.bias = tensor.ref();
  }
  void DisableBias() { call_.bias = {}; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t scale) { call_.scales = abi::Immediate(scale); }
  void SetQuantVector(const GlobalTensor<uint64_t>& scales) { call_.scales = scales.ref(); }
  // Results reach the vector cores through a workspace of Kiln's own.
  template <typename... Place>
  void SetWorkspace(const Place&...) {}

  // Kiln runs the asynchronous forms synchronously: each block is computed when it is asked for.
  template <bool kSync = true>
  bool Iterate(bool accumulate = false, KilnSite site = KilnSite()) {
    if constexpr (!kSync) {
      next_ = 0;
      return true;
    }
    const abi::MatmulShape& s = call_.shape;
    if (s.base_m > 0 && s.base_n > 0 &&
        next_ >= Std::ceil_div(s.single_m, s.base_m) * Std::ceil_div(s.single_n, s.base_n))
      return false;
    call_.block = next_++;
    call_.accumulate = accumulate;
    Run(site, abi::Matmul::Action::kMultiply);
    return true;
  }
  template <bool kSync = true, template <typename> class Tensor>
  void GetTensorC(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false,
                  KilnSite site = KilnSite()) {
    if constexpr (!kSync) Iterate(false, site);
    Output(c.ref(), atomic, sequential);
    Run(site, abi::Matmul::Action::kStore);
  }
  template <bool = true, template <typename> class Tensor>
  void IterateAll(const Tensor<DstT>& c, uint8_t atomic = 0, bool sequential = false, bool = false,
                  bool = false, KilnSite site = KilnSite()) {
    Output(c.ref(), atomic, sequential);
    Run(site, abi::Matmul::Action::kAll);
  }
  void WaitIterateAll() {}
  void WaitGetTensorC() {}
  void End(KilnSite site = KilnSite()) {
    next_ = 0;
    Run(site, abi::Matmul::Action::kEnd);
  }

 private:
  void Output(const abi::Ref& ref, int atomic, bool sequential) {
    call_.c = {ref, C::format == CubeFormat::NZ};
    call_.atomic = atomic;
    call_.sequential = sequential;
  }
  void Run(const KilnSite& site, abi::Matmul::Action action) {
    call_.action = action;
    call_.sums = abi::Call(site, call_).sums;
  }

  abi::Matmul call_ = {};
  int64_t next_ = 0;  // The block of the result that Iterate computes.
};

template <typename A, typename B, typename C, typename Bias = C, const auto& kConfig = CFG_NORM,
          typename CallBacks = MatmulCallBackFunc<>>
using Matmul = MatmulImpl<A, B, C, Bias, kConfig, CallBacks>;

}  // namespace AscendC

namespace kiln::abi {

// Each Matmul object may be followed by its tiling.
inline void InitMatmuls() {}
template <typename Object, typename... Rest>
requires(!std::is_convertible_v<Rest, const TCubeTiling*> && ...) void InitMatmuls(Object& object,
                                                                                   Rest&&... rest) {
  object.Init(nullptr);
  InitMatmuls(rest...);
}
template <typename Object, typename... Rest>
void InitMatmuls(Object& object, const TCubeTiling* tiling, Rest&&... rest) {
  object.Init(tiling);
  InitMatmuls(rest...);
}

}  // namespace kiln::abi

namespace matmul {
using AscendC::Matmul, AscendC::MatmulImpl, AscendC::MatmulType;
using namespace AscendC;
}  // namespace matmul

#ifdef ASCENDC_CUBE_ONLY
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) \
  if (ASCEND_IS_AIV) return;                    \
  ::kiln::abi::InitMatmuls(__VA_ARGS__)
#else
// The cube core serves its vector cores until they have ended, and then leaves the kernel.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                    \
  (void)&::kiln::abi::kNoted<::kiln::abi::Probe::kUsesVector, void>;                               \
  ::kiln::abi::InitMatmuls(__VA_ARGS__);                                                           \
  if (ASCEND_IS_AIC && ::kiln::abi::Call(::kiln::abi::Site(__FILE__, __LINE__),                    \
                                         ::kiln::abi::Matmul{::kiln::abi::Matmul::Action::kServe}) \
                               .sums != 0)                                                         \
  return
#endif

#endif  // KILN_ASCEND_C_LIB_MATMUL_INTF_H_
