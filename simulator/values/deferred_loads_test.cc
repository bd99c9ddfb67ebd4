#include "simulator/values/deferred_loads.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "base/status_matchers.h"
#include "simulator/values/cube_unit.h"

namespace kiln::simulator {
namespace {

struct Matrix {
  int64_t offset;
  int64_t block_stride;
  int64_t rows;
  int64_t columns;
};

class Memories {
 public:
  explicit Memories(bool defers) : defers_(defers) {
    std::minstd_rand random(1);
    std::ranges::generate(global_, [&] { return static_cast<std::byte>(random()); });
  }

  void Fill(const Matrix& matrix, uint32_t seed) {
    deferred_.BeforeWrite(BytesOf(l1_, matrix));
    std::minstd_rand random(seed);
    std::generate_n(&l1_[matrix.offset], BytesOf(l1_, matrix).size(),
                    [&] { return static_cast<std::byte>(random()); });
  }

  // From L1 to L0, or else from global memory to L1.
  void Load(const Matrix& target, const Matrix& source, bool feeds) {
    std::vector<std::byte>& to = feeds ? l0_ : l1_;
    std::vector<std::byte>& from = feeds ? l1_ : global_;
    const MatrixCopy copy = {target.rows,           target.columns,      ArrayOf(to, target),
                             ArrayOf(from, source), BytesOf(to, target), BytesOf(from, source)};
    if (defers_ && copy.CanWait()) return deferred_.Add(copy);
    deferred_.BeforeRead(copy.read);
    deferred_.BeforeWrite(copy.written);
    LoadMatrix({.extents = {copy.rows, copy.columns, 1, 1}}, {copy.target, copy.source});
  }

  // The elements of a factor, as a product finds them.
  std::vector<std::byte> Factor(const Matrix& matrix) {
    const Array own = ArrayOf(l0_, matrix);
    const Array found = deferred_.Factor(own, matrix.rows, matrix.columns, BytesOf(l0_, matrix));
    redirected += found.data != own.data ? 1 : 0;
    std::vector<std::byte> elements;
    for (int64_t i = 0; i < matrix.rows * matrix.columns; ++i) {
      const int64_t column = i % matrix.columns;
      elements.push_back(*found.At(i / matrix.columns * found.strides[0] +
                                   column / kBlock * found.strides[1] + column % kBlock));
    }
    return elements;
  }

  const std::vector<std::byte>& Settled() {
    deferred_.CopyAll();
    return l0_;
  }

  int redirected = 0;

 private:
  static constexpr int64_t kBlock = 32;

  static Array ArrayOf(std::vector<std::byte>& memory, const Matrix& matrix) {
    return {&memory[matrix.offset], ir::DType::kI8, {kBlock, matrix.block_stride}};
  }
  static HostBytes BytesOf(const std::vector<std::byte>& memory, const Matrix& matrix) {
    const int64_t last = (matrix.columns - 1) / kBlock * matrix.block_stride;
    return {&memory[matrix.offset], static_cast<size_t>(last + matrix.rows * kBlock)};
  }

  bool defers_;
  std::vector<std::byte> l1_ = std::vector<std::byte>(2048);
  std::vector<std::byte> l0_ = l1_;
  std::vector<std::byte> global_ = l1_;
  DeferredLoads deferred_;
};

// There are few places and sizes, so that matrices often coincide and often overlap in part.
TEST(DeferredLoads, ShowWhatPlainLoadsShowAtAnyOffsets) {
  std::mt19937 random(0);
  const auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  Memories plain(false);
  Memories lazy(true);
  for (int step = 0; step < 5000; ++step) {
    const int64_t rows = 2 + 2 * below(2);
    const int64_t columns = std::array{32, 40, 64, 64}[below(4)];
    const auto place = [&] {
      return Matrix{256 * below(5) + (below(3) == 0 ? 32 << below(3) : 0), below(6) == 0 ? 64 : 128,
                    rows, columns};
    };
    const Matrix first = place();
    const Matrix second = place();
    const int64_t action = below(9);
    for (Memories* memories : {&plain, &lazy}) {
      if (action == 0) memories->Fill(first, step + 1);
      if (action >= 1 && action <= 5) memories->Load(first, second, action > 2);
    }
    if (action > 5) {
      ASSERT_TRUE(lazy.Factor(first) == plain.Factor(first)) << "step " << step;
    }
  }
  EXPECT_GT(lazy.redirected, 100);
  EXPECT_TRUE(lazy.Settled() == plain.Settled());
}

}  // namespace
}  // namespace kiln::simulator
