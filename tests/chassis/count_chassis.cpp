// Scans with libibnetdisc, and prints how many chassis it formed. Any argument skips the grouping.
#include <infiniband/ibnetdisc.h>

#include <cstdio>

#include "discovery/chassis_grouping.h"

int main(int argc, char**) {
  if (argc > 1) perfmgr::discovery::skip_chassis_grouping();
  ibnd_config_t config{};
  ibnd_fabric_t* fabric = ibnd_discover_fabric(nullptr, 0, nullptr, &config);
  if (!fabric) return 1;
  int count = 0;
  for (const ibnd_chassis_t* chassis = fabric->chassis; chassis; chassis = chassis->next) ++count;
  std::printf("%d\n", count);
  ibnd_destroy_fabric(fabric);
}
