// The middle of some measurements.
#ifndef KILN_BASE_MEDIAN_H_
#define KILN_BASE_MEDIAN_H_

#include <algorithm>
#include <vector>

namespace kiln {

// There must be one at least.
inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace kiln

#endif  // KILN_BASE_MEDIAN_H_
