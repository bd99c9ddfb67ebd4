// A large array of zeros that takes host memory only where it is touched.
#ifndef KILN_SIMULATOR_LAZY_ARRAY_H_
#define KILN_SIMULATOR_LAZY_ARRAY_H_

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "absl/base/config.h"

namespace kiln::simulator {

template <typename T>
class LazyArray {
 public:
  // Throws std::bad_alloc if the host has no address space for it, as a container would.
  explicit LazyArray(int64_t count) {
    const size_t bytes = std::max<size_t>(count * sizeof(T), 1);
    void* const start = Map(bytes);
    if (start == nullptr) throw std::bad_alloc();
    data_ = {static_cast<T*>(start), Unmap{bytes}};
  }

  T* data() const { return data_.get(); }
  T& operator[](int64_t index) const { return data_.get()[index]; }

 private:
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  // The sanitizer knows the bounds of the heap's blocks, but not those of mappings.
  static void* Map(size_t bytes) { return std::calloc(bytes, 1); }
  static void Release(void* start, size_t /*bytes*/) { std::free(start); }
#else
  static void* Map(size_t bytes) {
    void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
  }
  static void Release(void* start, size_t bytes) { munmap(start, bytes); }
#endif

  struct Unmap {
    size_t bytes;
    void operator()(T* start) const { Release(start, bytes); }
  };

  std::unique_ptr<T, Unmap> data_;
};

}  // namespace kiln::simulator

#endif  // KILN_SIMULATOR_LAZY_ARRAY_H_
