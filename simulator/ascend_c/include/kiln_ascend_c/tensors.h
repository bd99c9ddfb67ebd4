// Ascend C: tensors on chip and in global memory.
#ifndef KILN_ASCEND_C_TENSORS_H_
#define KILN_ASCEND_C_TENSORS_H_

#include "basics.h"

namespace kiln::abi {

constexpr Space SpaceOf(AscendC::TPosition position) {
  using enum Space;
  constexpr Space kSpaces[] = {kGlobal, kL1, kL0A, kL1, kL0B, kL1,     kBias,   kL0C, kGlobal,
                               kUB,     kUB, kUB,  kL1, kL1,  kScales, kScales, kNone};
  return kSpaces[static_cast<int>(position)];
}

template <typename T>
T* Reach(const Site& site, Scalar::Action action, const Ref& ref) {
  return static_cast<T*>(Call(site, Scalar{action, ref, sizeof(T)}).host);
}

// The simulator has seen these accesses already, so g++ must not report them again.
template <typename T>
[[gnu::no_sanitize_address, gnu::noinline]] T Load(const T* from) {
  return *from;
}
template <typename T>
[[gnu::no_sanitize_address, gnu::noinline]] void Store(T* to, T value) {
  *to = value;
}

}  // namespace kiln::abi

namespace AscendC {

struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t* sizes, DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(uint8_t rank, const uint32_t* sizes, uint8_t original_rank, const uint32_t* original,
            DataFormat format)
      : shapeDim(rank), originalShapeDim(original_rank), dataFormat(format) {
    for (int i = 0; i < rank && i < 8; ++i) shape[i] = sizes[i];
    for (int i = 0; i < original_rank && i < 8; ++i) originalShape[i] = original[i];
  }
  uint8_t shapeDim = 0, originalShapeDim = 0;
  uint32_t shape[8] = {}, originalShape[8] = {};
  DataFormat dataFormat = DataFormat::ND;
};

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(TPosition position, uint32_t address, uint32_t count, KilnSite site = KilnSite())
      : LocalTensor(abi::Call(site, abi::Buffers{abi::Buffers::Action::kNewTensor,
                                                 0,
                                                 {address, 0, abi::SpaceOf(position)},
                                                 abi::BytesOf<T>(count)})
                        .ref,
                    abi::BytesOf<T>(count), position) {}
  LocalTensor(const abi::Ref& ref, int64_t bytes, TPosition position)
      : ref_{ref.address, ref.region, ref.space, abi::TypeOf<T>()},
        bytes_(bytes),
        position_(position) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest = *this;
    rest.ref_.address = static_cast<uint32_t>(ref_.address + abi::BytesOf<T>(offset));
    rest.bytes_ = ::max(bytes_ - abi::BytesOf<T>(offset), 0);
    return rest;
  }
  T GetValue(uint32_t index, KilnSite site = KilnSite()) const {
    return abi::Load(abi::Reach<T>(site, abi::Scalar::Action::kRead, (*this)[index].ref_));
  }
  template <typename Value>
  void SetValue(uint32_t index, Value value, KilnSite site = KilnSite()) const {
    static_assert(!std::is_same_v<T, int4b_t>, "Kiln lacks SetValue for int4b_t");
    abi::Store(abi::Reach<T>(site, abi::Scalar::Action::kWrite, (*this)[index].ref_),
               static_cast<T>(value));
  }
  T& operator()(uint32_t index, KilnSite site = KilnSite()) const {
    return *abi::Reach<T>(site, abi::Scalar::Action::kReference, (*this)[index].ref_);
  }
  uint64_t GetPhyAddr(uint32_t offset = 0, KilnSite site = KilnSite()) const {
    return reinterpret_cast<uint64_t>(
        abi::Reach<T>(site, abi::Scalar::Action::kAddress, (*this)[offset].ref_));
  }
  template <typename Other>
  LocalTensor<Other> ReinterpretCast() const {
    return {ref_, bytes_, position_};
  }

  uint32_t GetSize() const { return std::is_same_v<T, int4b_t> ? 2 * bytes_ : bytes_ / sizeof(T); }
  void SetSize(uint32_t count) { bytes_ = abi::BytesOf<T>(count); }
  uint32_t GetLength() const { return bytes_; }
  void SetBufferLen(uint32_t bytes) { bytes_ = bytes; }
  int32_t GetPosition() const { return static_cast<int32_t>(position_); }
  template <typename Other>
  void SetAddrWithOffset(const LocalTensor<Other>& source, uint32_t offset) {
    *this = source[offset].template ReinterpretCast<T>();
  }

  const abi::Ref& ref() const { return ref_; }

 private:
  abi::Ref ref_;
  int64_t bytes_ = 0;
  TPosition position_ = TPosition::MAX;
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* buffer, uint64_t count = 0) {
    data_ = buffer;
    count_ = count;
  }
  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.SetGlobalBuffer(GetPhyAddr(offset), count_ > offset ? count_ - offset : 0);
    return rest;
  }
  T GetValue(uint64_t index, KilnSite site = KilnSite()) const {
    return abi::Load(abi::Reach<T>(site, abi::Scalar::Action::kRead, (*this)[index].ref()));
  }
  void SetValue(uint64_t index, T value, KilnSite site = KilnSite()) const {
    abi::Store(abi::Reach<T>(site, abi::Scalar::Action::kWrite, (*this)[index].ref()), value);
  }
  T& operator()(uint64_t index, KilnSite site = KilnSite()) const {
    return *abi::Reach<T>(site, abi::Scalar::Action::kReference, (*this)[index].ref());
  }
  T* GetPhyAddr(uint64_t offset = 0) const {
    return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(data_) +
                                abi::BytesOf<T>(static_cast<int64_t>(offset)));
  }
  template <typename Other>
  GlobalTensor<Other> ReinterpretCast() const {
    GlobalTensor<Other> other;
    other.SetGlobalBuffer(reinterpret_cast<Other*>(data_), count_ * sizeof(T) / sizeof(Other));
    if (bypasses_l2_) other.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    return other;
  }
  uint64_t GetSize() const { return count_; }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    bypasses_l2_ = mode == CacheMode::CACHE_MODE_DISABLE;
  }

  abi::Ref ref() const {
    return {reinterpret_cast<uintptr_t>(data_), 0, abi::Space::kGlobal, abi::TypeOf<T>(),
            bypasses_l2_};
  }

 private:
  T* data_ = nullptr;
  uint64_t count_ = 0;
  bool bypasses_l2_ = false;
};

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
  uint64_t GetDim() const { return rank_; }
  uint64_t GetIndex() const { return index_; }
  uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
  T* GetDataPtr() const { return data_; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < rank_; ++axis) count *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, count);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint64_t* shape_ = nullptr;
  uint32_t rank_ = 0, index_ = 0;
  T* data_ = nullptr;
};

// A list of tensors in global memory, as 64-bit words. The first is the offset of the pointers.
// Then each tensor has one with its rank and index, and one for each size, or a single one if it
// has none.
class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t = ~0U, uint32_t = ~0U) { Init(data); }
  void Init(void* data, uint32_t = ~0U, uint32_t = ~0U) { words_ = static_cast<uint64_t*>(data); }

  template <typename T>
  T* GetDataPtr(uint32_t index) const {
    return reinterpret_cast<T*>(words_[words_[0] / 8 + index]);
  }
  uint32_t GetSize() const { return (words_[0] / 8 - 1) / WordsOfEach(); }
  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
    const uint64_t* own = words_ + 1 + index * WordsOfEach();
    desc.rank_ = static_cast<uint32_t>(own[0]);
    desc.index_ = static_cast<uint32_t>(own[0] >> 32);
    for (uint32_t axis = 0; axis < desc.rank_; ++axis) desc.shape_[axis] = own[1 + axis];
    desc.data_ = GetDataPtr<T>(index);
  }

 private:
  uint64_t WordsOfEach() const { return 1 + ::max(static_cast<uint32_t>(words_[1]), 1U); }
  uint64_t* words_ = nullptr;
};

}  // namespace AscendC

#endif  // KILN_ASCEND_C_TENSORS_H_
