// A user's package of operators, with the one that examples/custom_op names.
#include <algorithm>
#include <cmath>

#include "tests/cann/phases.h"

namespace kiln::stand_in {
namespace {

void GatedSwish(Phase& p, const View& gate, const View& up, double beta, const View& y) {
  Check(gate.shape == up.shape, "the shapes differ");
  p.Gives(y, gate.shape, [=] {
    Values values = Load(gate);
    std::ranges::transform(values, Load(up), values.begin(),
                           [=](Real a, Real b) { return a / (1 + std::exp(-beta * a)) * b; });
    return values;
  });
}

}  // namespace

KILN_OPERATOR(GatedSwish, (Handle gate, Handle up, double beta, Handle out),
              GatedSwish(p, p.Tensor(gate), p.Tensor(up), beta, p.Tensor(out)))

}  // namespace kiln::stand_in
