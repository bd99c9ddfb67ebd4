#include "api/report/totals.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/ascii.h"

namespace kiln::api {
namespace {

std::vector<Total> TotalsBy(const runtime::RunRecord& run, const auto& name_of) {
  std::map<std::string, Total> by_name;
  for (size_t i = 0; i < std::min(run.launches.size(), run.profile.launches.size()); ++i) {
    Total& total = by_name[name_of(i)];
    ++total.launches;
    total.cycles += run.profile.launches[i].cycles;
  }
  std::vector<Total> totals;
  totals.reserve(by_name.size());
  for (const auto& [name, total] : by_name) totals.push_back({name, total.launches, total.cycles});
  std::ranges::stable_sort(totals, std::greater(), &Total::cycles);
  return totals;
}

}  // namespace

std::vector<Total> TotalsByOp(const runtime::RunRecord& run) {
  return TotalsBy(run, [&](size_t i) { return std::string(run.launches[i].op->name); });
}

std::vector<Total> TotalsByModule(const runtime::RunRecord& run) {
  return TotalsBy(run, [&](size_t i) { return ModuleOf(run.profile.launches[i].name); });
}

std::string ModuleOf(absl::string_view node) {
  const size_t slash = node.rfind('/');
  const size_t end = slash != absl::string_view::npos ? slash : node.rfind('.');
  std::string module;
  for (const char letter : node.substr(0, end == absl::string_view::npos ? 0 : end)) {
    const bool counts = absl::ascii_isdigit(letter) &&
                        (module.ends_with('.') || module.ends_with('/') || module.ends_with('*'));
    if (!counts || !module.ends_with('*')) module += counts ? '*' : letter;
  }
  return module;
}

}  // namespace kiln::api
