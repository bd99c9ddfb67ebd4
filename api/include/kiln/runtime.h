// Kiln's public interface for running compiled models. It needs C++20, and links no compiler.
//
// The classes are handles: a copy refers to the same object, which keeps alive what it depends on.
// All may be used from several threads. Every failure is thrown as kiln::Error, except that the
// host's lack of memory may be std::bad_alloc, after which a session can only be dropped.
//
// A forked child may go on using the handles of a simulator. Runs that were queued or under way at
// the fork finish only in the parent. A board cannot be used in the child, and gives an error.
#ifndef KILN_RUNTIME_H_
#define KILN_RUNTIME_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An element of fewer than 8 bits has a byte to itself, which holds an integer's value or a float's
// code.
enum class DataType : uint8_t {
  kF32,
  kF16,
  kBF16,
  kI8,
  kU8,
  kI32,
  kI64,
  kBool,
  kF64,
  kI16,
  kU16,
  kU32,
  kU64,
  kI4,
  kU4,
  kI2,
  kU2,
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF4E2M1,
  kF8E8M0,
};
using Shape = std::vector<int64_t>;

template <typename T>
constexpr DataType DataTypeOf() {
  if constexpr (std::is_same_v<T, float>)
    return DataType::kF32;
  else if constexpr (std::is_same_v<T, double>)
    return DataType::kF64;
  else if constexpr (std::is_same_v<T, int8_t>)
    return DataType::kI8;
  else if constexpr (std::is_same_v<T, uint8_t>)
    return DataType::kU8;
  else if constexpr (std::is_same_v<T, int32_t>)
    return DataType::kI32;
  else if constexpr (std::is_same_v<T, int64_t>)
    return DataType::kI64;
  else if constexpr (std::is_same_v<T, int16_t>)
    return DataType::kI16;
  else if constexpr (std::is_same_v<T, uint16_t>)
    return DataType::kU16;
  else if constexpr (std::is_same_v<T, uint32_t>)
    return DataType::kU32;
  else if constexpr (std::is_same_v<T, uint64_t>)
    return DataType::kU64;
  else {
    static_assert(std::is_same_v<T, bool>, "the other types are reached through bytes()");
    return DataType::kBool;
  }
}

namespace detail {

struct Access;

template <typename State>
class Handle {
 protected:
  explicit Handle(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
  friend struct Access;
};

struct TensorState;
struct CompiledModelState;
struct DeviceState;
struct KernelState;
struct ModelState;
struct SessionState;
struct StreamState;

}  // namespace detail

// Row-major elements, on the host or on a device.
class Tensor : public detail::Handle<detail::TensorState> {
 public:
  // Zeros, on the host.
  Tensor(DataType type, const Shape& shape);
  // Refers to the caller's memory, which must have exactly that size and outlive its use.
  static Tensor Borrow(DataType type, const Shape& shape, std::span<std::byte> bytes);

  DataType type() const;
  Shape shape() const;
  bool on_device() const;

  // These need a tensor on the host, and the second its own element type.
  std::span<std::byte> bytes() const;
  template <typename T>
  std::span<T> values() const {
    const std::span<std::byte> all = BytesOfType(DataTypeOf<std::remove_const_t<T>>());
    return {reinterpret_cast<T*>(all.data()), all.size() / sizeof(T)};
  }

  // A copy, unless it is on the host already.
  Tensor ToHost() const;

 private:
  using Handle::Handle;
  friend struct detail::Access;
  std::span<std::byte> BytesOfType(DataType wanted) const;
};

using Tensors = std::map<std::string, Tensor>;  // By the name of an input or an output.

struct TensorInfo {
  std::string name;
  DataType type = DataType::kF32;
  std::optional<Shape> shape;  // An open size is -1. None if the rank is open.
  // For each axis, the model's name for its open size, or else an empty string.
  std::vector<std::string> dim_names = {};
};

// What an ONNX model says about itself.
struct ModelMetadata {
  std::string producer_name;
  std::string graph_name;
  std::string domain;
  std::string description;
  std::string graph_description;
  int64_t version = 0;
  std::map<std::string, std::string> custom;
};

// What a .kiln file holds.
class CompiledModel : public detail::Handle<detail::CompiledModelState> {
 public:
  // A program that loads plugins and links Kiln statically must be linked with -rdynamic.
  static CompiledModel Load(const std::filesystem::path& path,
                            const std::vector<std::filesystem::path>& plugins = {});
  // Refuses to replace a file that the model was made from, such as its external data.
  void Save(const std::filesystem::path& path) const;

  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;
  ModelMetadata metadata() const;
  // What `kiln inspect --json` writes.
  std::string Inspect() const;
  // Writes what `kiln emit` does. For each kernel that it leaves out, it gives the reason.
  std::vector<std::string> Emit(const std::filesystem::path& folder) const;
  // The seconds that each pass and optimiser took, in their order. Empty for a loaded file.
  std::vector<std::pair<std::string, double>> pass_times() const;

 private:
  using Handle::Handle;
  friend struct detail::Access;
};

struct Report {
  struct Hazard {
    std::string kind;
    std::string message;
  };

  int64_t cycles = 0;
  double time_us = 0;
  std::vector<Hazard> hazards;
  std::string json;  // What `kiln run --json` writes, but for the host's times.
};

struct DeviceOptions {
  std::string name = "sim";  // Or "ascend:N".
  int threads = 0;           // The simulator's, up to 1024; 0 is one for each processor.
  bool sanitize = false;     // Every hazard check.
  int64_t max_cycles = 0;    // A simulated run that takes longer is stopped. 0 sets no limit.
  bool trace = false;        // The simulator records each pipe of each core, for Session::Trace.
  std::string via = {};  // With "ascend_c", the simulator runs each kernel from its emitted source.
  bool auto_sync = true;  // For operators that are written in Ascend C.
  bool warm_l2 = false;   // The simulator times each run as if it followed an equal one.
};

class Device : public detail::Handle<detail::DeviceState> {
 public:
  // A simulator takes the chip that this model was compiled for.
  explicit Device(const CompiledModel& suited_to, const DeviceOptions& options = {});

  // Its elements are undefined.
  Tensor Allocate(DataType type, const Shape& shape) const;
  Tensor Upload(const Tensor& tensor) const;

  // Call it once the device's models, sessions and tensors are gone. With `sanitize`, it gives a
  // hazard for each buffer that still exists.
  std::vector<Report::Hazard> FindLeaks() const;
};

// A compiled model's weights and kernels on a device.
class Model : public detail::Handle<detail::ModelState> {
 public:
  Model(const CompiledModel& compiled, const Device& device);
  // On a device of its own.
  explicit Model(const CompiledModel& compiled, const DeviceOptions& options = {})
      : Model(compiled, Device(compiled, options)) {}

  Device device() const;
};

struct SessionOptions {
  bool timing_only = false;  // The same cycles, and no outputs.
  uint64_t seed = 0;         // Sessions with one seed draw the same random numbers, run for run.
};

// The memory for one run at a time; further runs wait. Sessions of one model share its weights, and
// run side by side.
class Session : public detail::Handle<detail::SessionState> {
 public:
  explicit Session(const Model& model, const SessionOptions& options = {});

  // Gives all the outputs. One that is named in `into` is written to the start of that tensor,
  // which must have room and share no memory with an input; the rest are new tensors on the host. A
  // hazard is an error, as is a stop. The session stays usable after one.
  Tensors Run(const Tensors& inputs, const Tensors& into = {},
              const std::stop_token& stop = {}) const;

  // The next run starts as the first did, with a state of zeros that has not grown.
  void ResetState() const;

  // These describe the last run, even if that failed.
  Report report() const;
  // What `kiln run --trace` writes. The device must have been opened with `trace`.
  std::string Trace() const;
  // What `kiln run --html` writes.
  std::string Page(const std::string& title) const;
};

// A queue of runs, which take place in order while the caller goes on. Its last handle waits for
// them.
class Stream : public detail::Handle<detail::StreamState> {
 public:
  Stream();

  // As Session::Run. The tensors must not be touched until the future is ready, but by later runs
  // on this stream. Those take place even if this one fails.
  std::future<Tensors> Run(const Session& session, Tensors inputs, Tensors into = {}) const;
  void Synchronize() const;
};

}  // namespace kiln

#endif  // KILN_RUNTIME_H_
