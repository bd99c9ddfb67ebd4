// Ascend C: the launch, flags and signals, tiling data and debugging.
#ifndef KILN_ASCEND_C_SYSTEM_H_
#define KILN_ASCEND_C_SYSTEM_H_

#include "tensors.h"

inline const int64_t& block_idx = kiln::abi::context.block;
inline const int64_t& block_num = kiln::abi::context.blocks;
inline const int32_t& g_coreType = kiln::abi::context.core_type;
#define ASCEND_IS_AIC (::g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV (::g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC (!ASCEND_IS_AIC)
#define ASCEND_IS_NOT_AIV (!ASCEND_IS_AIV)

inline constexpr kiln::abi::Cores KERNEL_TYPE_AIV_ONLY{0, 1}, KERNEL_TYPE_AIC_ONLY{1, 0},
    KERNEL_TYPE_MIX_AIV_1_0{0, 1}, KERNEL_TYPE_MIX_AIC_1_0{1, 0}, KERNEL_TYPE_MIX_AIC_1_1{1, 1},
    KERNEL_TYPE_MIX_AIC_1_2{1, 2};
#define KERNEL_TASK_TYPE_DEFAULT(type) KILN_CORES(type)
#define KERNEL_TASK_TYPE(key, type) KILN_KEYED_CORES(key, type)

namespace kiln::abi {

inline bool KeyIs(uint64_t key) {
  context.tested_key = true;
  context.matched_key |= key == context.tiling_key;
  return key == context.tiling_key;
}

template <typename Struct>
Struct ReadTiling(const void* data, Site site = Site()) {
  Struct copy;
  __builtin_memcpy(static_cast<void*>(&copy),
                   Reach<Struct>(site, Scalar::Action::kRead,
                                 {reinterpret_cast<uintptr_t>(data), 0, Space::kGlobal}),
                   sizeof copy);
  return copy;
}

constexpr Pipe PipeOf(int pipe) { return static_cast<Pipe>(pipe); }
inline int64_t OnFlag(const Site& site, Flag::Action action, AscendC::HardEvent event, int64_t id) {
  return Call(site, Flag{action, PipeOf(static_cast<int>(event) / 8),
                         PipeOf(static_cast<int>(event) % 8), id})
      .id;
}

template <typename T>
auto Printable(const T& value) {
  if constexpr (std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>) {
    return static_cast<double>(static_cast<float>(value));
  } else {
    return value;
  }
}

template <typename... Value>
[[noreturn]] void Fail(const Site& site, const char* condition, const char* format = "",
                       const Value&... values) {
  char message[512];
  const int used =
      ::snprintf(message, 256, "the assertion %s fails%s", condition, *format != 0 ? ": " : "");
  ::snprintf(message + ::min(used, 255), 256, format, Printable(values)...);
  if (context.call != nullptr) Call(site, Abort{message});
  OutsideKernel(site, message);
}

}  // namespace kiln::abi

// GET_TILING_DATA reads this struct, unless REGISTER_TILING_DEFAULT names another.
#ifdef KILN_GENERATED_TILING
#include KILN_GENERATED_TILING
#else
struct NoTilingStruct_UseRegisterTilingDefaultOrATilingHeader;
using KilnTilingData = NoTilingStruct_UseRegisterTilingDefaultOrATilingHeader;
#endif
#define TILING_KEY_IS(key) ::kiln::abi::KeyIs(key)
#define TILING_KEY_VAR (::kiln::abi::context.tiling_key)
#define REGISTER_NONE_TILING
#define REGISTER_TILING_DEFAULT(...) \
  using KilnTilingData [[maybe_unused]] = KILN_TILING_STRUCT(__VA_ARGS__)
#define REGISTER_TILING_FOR_TILINGKEY(expression, ...) \
  static_assert(sizeof(KILN_TILING_STRUCT(__VA_ARGS__)) > 0)
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(type, name, data) \
  auto name = ::kiln::abi::ReadTiling<KILN_TILING_STRUCT(type)>(data);
#endif
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, data) auto name = ::kiln::abi::ReadTiling<KilnTilingData>(data);
#endif
#ifndef GET_TILING_DATA_MEMBER
#define GET_TILING_DATA_MEMBER(type, member, name, data) \
  auto name = ::kiln::abi::ReadTiling<KILN_TILING_STRUCT(type)>(data).member;
#endif
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, data) \
  auto* name = reinterpret_cast<KILN_TILING_STRUCT(type)*>(data);
#define COPY_TILING_WITH_STRUCT(type, source, name)              \
  auto kiln_copy_##name = ::kiln::abi::ReadTiling<type>(source); \
  auto* name = &kiln_copy_##name;

// Kiln does not time a kernel's own C++. With these, the kernel says what that takes.
#define KILN_SCALAR_WORK(...) \
  ::kiln::abi::Call(          \
      ::kiln::abi::Site(),    \
      ::kiln::abi::Register{::kiln::abi::Register::Name::kScalarWork, {__VA_ARGS__}})
#define KILN_SCALAR_CYCLES(cycles) KILN_SCALAR_WORK(static_cast<uint64_t>(cycles))
#define KILN_SCALAR_OPERATIONS(operations, divisions) \
  KILN_SCALAR_WORK(0, static_cast<uint64_t>(operations), static_cast<uint64_t>(divisions))

#define ascendc_assert(condition, ...)                                    \
  ((condition) ? void()                                                   \
               : ::kiln::abi::Fail(::kiln::abi::Site(__FILE__, __LINE__), \
                                   #condition __VA_OPT__(, ) __VA_ARGS__))
#define ASSERT(...) ascendc_assert(__VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)

namespace AscendC {

using ::g_coreType;
inline int64_t GetBlockNum() { return abi::context.blocks; }
inline int64_t GetBlockIdx() { return abi::context.block * abi::context.lanes + abi::context.lane; }
inline int64_t GetSubBlockIdx() { return abi::context.lane; }
inline int64_t GetSubBlockNum() { return abi::context.lanes; }
inline int64_t GetTaskRation() { return abi::context.lanes; }
inline int64_t GetTaskRatio() { return abi::context.lanes; }
inline int64_t GetSystemCycle(KilnSite site = KilnSite()) {
  return static_cast<int64_t>(
      abi::Call(site, abi::Register{abi::Register::Name::kSystemCycle}).values[0]);
}
inline void GetArchVersion(uint32_t& version) { version = 0x220; }

inline uint8_t* GetSysWorkSpacePtr() { return abi::context.system_workspace; }
inline void SetSysWorkspace(uint8_t* workspace) { abi::context.system_workspace = workspace; }
inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }
inline void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkspace(workspace); }
inline uint8_t* GetUserWorkspace(uint8_t* workspace) { return workspace + RESERVED_WORKSPACE; }

template <HardEvent kEvent>
void SetFlag(int32_t id, KilnSite site = KilnSite()) {
  abi::OnFlag(site, abi::Flag::Action::kSet, kEvent, id);
}
template <HardEvent kEvent>
void WaitFlag(int32_t id, KilnSite site = KilnSite()) {
  abi::OnFlag(site, abi::Flag::Action::kWait, kEvent, id);
}
template <pipe_t kPipe>
void PipeBarrier(KilnSite site = KilnSite()) {
  abi::Call(site, abi::Flag{abi::Flag::Action::kBarrier, abi::PipeOf(kPipe), abi::PipeOf(kPipe)});
}
template <MemDsbT>
void DataSyncBarrier(KilnSite site = KilnSite()) {
  PipeBarrier<PIPE_ALL>(site);
}

template <pipe_t kFrom, pipe_t kTo>
struct TQueSync {
  void SetFlag(TEventID id, KilnSite site = KilnSite()) {
    AscendC::SetFlag<HardEvent{kFrom * 8 + kTo}>(id, site);
  }
  void WaitFlag(TEventID id, KilnSite site = KilnSite()) {
    AscendC::WaitFlag<HardEvent{kFrom * 8 + kTo}>(id, site);
  }
};

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, KilnSite site = KilnSite()) {
  abi::Call(site, abi::CrossCore{abi::CrossCore::Action::kSet, abi::PipeOf(kPipe), id, kMode});
}
template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, KilnSite site = KilnSite()) {
  abi::Call(site, abi::CrossCore{.action = abi::CrossCore::Action::kWait, .id = id});
}
template <bool kVectorsOnly = true>
void SyncAll(KilnSite site = KilnSite()) {
  abi::Call(site, abi::CrossCore{kVectorsOnly ? abi::CrossCore::Action::kJoinVectors
                                              : abi::CrossCore::Action::kJoinAll});
}
// On the chip these three poll global memory. Kiln sends signals, and leaves the workspaces alone.
template <bool = true>
void SyncAll(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t cores = 0,
             KilnSite site = KilnSite()) {
  abi::Call(site, abi::CrossCore{.action = abi::CrossCore::Action::kJoinVectors, .number = cores});
}
template <bool = true>
void IBSet(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id,
           KilnSite site = KilnSite()) {
  abi::Call(site,
            abi::CrossCore{.action = abi::CrossCore::Action::kPost, .id = id, .number = block});
}
template <bool = true>
void IBWait(const GlobalTensor<int32_t>&, const LocalTensor<int32_t>&, int32_t block, int32_t id,
            KilnSite site = KilnSite()) {
  abi::Call(site,
            abi::CrossCore{.action = abi::CrossCore::Action::kCollect, .id = id, .number = block});
}

// With these, the blocks take a section in turn.
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>&,
                                          const LocalTensor<int32_t>&) {}
inline void WaitPreBlock(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub,
                         KilnSite site = KilnSite()) {
  if (GetBlockIdx() > 0) IBWait(gm, ub, static_cast<int32_t>(GetBlockIdx()) - 1, 255, site);
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub,
                            KilnSite site = KilnSite()) {
  if (GetBlockIdx() + 1 < GetBlockNum() * GetTaskRatio())
    IBSet(gm, ub, static_cast<int32_t>(GetBlockIdx()), 255, site);
}

// One launch ends before the next starts.
inline void WaitPreTaskEnd() {}
inline void SetNextTaskStart() {}

// Kiln's scalar unit writes straight through to memory, so its caches need no care.
template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>&) {}
template <typename T, CacheLine, DcciDst = DcciDst::CACHELINE_UB>
void DataCacheCleanAndInvalid(const LocalTensor<T>&) {}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void ICachePreLoad(int64_t) {}

template <typename... Value>
void printf(const char* format, const Value&... values) {
  ::printf(format, abi::Printable(values)...);
}
template <typename... Value>
void PRINTF(const char* format, const Value&... values) {
  ::printf(format, abi::Printable(values)...);
}

template <typename Tensor>
void DumpTensor(const Tensor& tensor, uint32_t label, uint32_t count, const ShapeInfo& shape = {},
                KilnSite site = KilnSite()) {
  abi::Call(site, abi::Dump{tensor.ref(), count, label,
                            shape.shapeDim > 0 ? shape.shape[shape.shapeDim - 1] : 0});
}
template <typename Tensor>
void DumpAccChkPoint(const Tensor& tensor, uint32_t label, uint32_t offset, uint32_t count,
                     KilnSite site = KilnSite()) {
  DumpTensor(tensor[offset], label, count, {}, site);
}
inline void Trap(KilnSite site = KilnSite()) { abi::Call(site, abi::Abort{"it calls Trap"}); }

}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;

#endif  // KILN_ASCEND_C_SYSTEM_H_
