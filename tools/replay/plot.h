// A page that plots simulated against measured times.
#ifndef KILN_TOOLS_REPLAY_PLOT_H_
#define KILN_TOOLS_REPLAY_PLOT_H_

#include <span>
#include <string>

namespace kiln::tools {

struct PlotPoint {
  std::string label;
  double measured_us = 0;
  double simulated_us = 0;
};

// `text` is shown below the plot. All times must be positive.
std::string ReplayPage(std::span<const PlotPoint> points, const std::string& text);

}  // namespace kiln::tools

#endif  // KILN_TOOLS_REPLAY_PLOT_H_
