#include "simulator/sanitizer/tenancy.h"

namespace kiln::simulator {

void Tenancy::Claim(const Extent& extent, const std::string& launch) {
  const std::optional<int64_t> tenant = extent.tenant;
  if (extent.range.size() == 0 || !extent.allocation->written) return;
  Building& building = buildings_[extent.allocation->id];
  building.allocation = extent.allocation;
  std::map<int64_t, Lease>& leases = building.leases;
  for (const int64_t cut : {extent.range.begin, extent.range.end}) {
    const auto after = leases.lower_bound(cut);
    if (after == leases.begin() || std::prev(after)->second.end <= cut) continue;
    Lease& lease = std::prev(after)->second;
    leases.emplace_hint(after, cut, lease);
    lease.end = cut;
  }
  for (int64_t at = extent.range.begin; at < extent.range.end;) {
    const auto next = leases.lower_bound(at);
    if (next == leases.end() || next->first > at) {
      const int64_t end =
          next == leases.end() ? extent.range.end : std::min(next->first, extent.range.end);
      leases.emplace_hint(next, at, Lease{end, tenant, launch});
      at = end;
      continue;
    }
    Lease& lease = next->second;
    if (!tenant || lease.tenant != tenant) {
      building.handovers.push_back({{at, lease.end}, lease.tenant, tenant, lease.launch, launch});
      extent.allocation->written->Remove({at, lease.end});
      lease = {lease.end, tenant, launch};
    }
    at = lease.end;
  }
}

const Tenancy::Handover* Tenancy::Explain(const Allocation& allocation, int64_t offset,
                                          int64_t tenant) const {
  const auto building = buildings_.find(allocation.id);
  if (building == buildings_.end()) return nullptr;
  const Handover* found = nullptr;
  for (const Handover& handover : building->second.handovers) {
    if (!handover.range.Overlaps({offset, offset + 1})) continue;
    if (handover.from == tenant || (handover.to == tenant && (!found || found->from != tenant))) {
      found = &handover;
    }
  }
  return found;
}

void Tenancy::Clear() {
  for (const auto& [id, building] : buildings_) {
    const std::shared_ptr<Allocation> allocation = building.allocation.lock();
    if (allocation == nullptr) continue;
    for (const auto& [begin, lease] : building.leases)
      allocation->written->Remove({begin, lease.end});
  }
  buildings_.clear();
}

}  // namespace kiln::simulator
