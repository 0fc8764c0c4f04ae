#include "naming/leaf_rails.h"

#include <fmt/core.h>

#include "tests/naming/site.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
namespace {

struct Racks : test::Site {
  // Four hosts, whose adapters of these names go to these leaves.
  void add_hosts(const std::vector<std::pair<std::string, Guid>>& adapters) {
    for (const unsigned end = hosts + 4; hosts < end; ++hosts) {
      for (const auto& [name, leaf] : adapters) {
        add_host(fmt::format("gpu{} {}", hosts, name), {leaf, free_port(leaf)});
      }
    }
    rename();
  }

  unsigned hosts = 0;
};

TEST_CASE_METHOD(Racks, "a leaf's rail holds though hosts name their adapters apart or lack one") {
  std::array<Guid, 11> leaf{};
  for (Guid& one : leaf) one = add_switch();
  add_hosts({{"mlx5_2", leaf[0]}, {"mlx5_4", leaf[1]}, {"mlx5_10", leaf[2]}});
  add_hosts({{"mlx5_2", leaf[3]}, {"mlx5_4", leaf[4]}, {"mlx5_10", leaf[5]}});
  add_hosts({{"HCA-1", leaf[6]}, {"HCA-2", leaf[7]}, {"HCA-3", leaf[8]}});
  add_hosts({{"mlx5_2", leaf[9]}, {"mlx5_10", leaf[10]}});
  const auto rails = leaf_rails(topology, names);
  std::vector<unsigned> numbers;
  for (const Guid one : leaf) numbers.push_back(rails.at(one).number);
  CHECK(numbers == std::vector<unsigned>{1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 3});
  CHECK(rails.at(leaf[7]).adapter == "HCA-2");
}

TEST_CASE_METHOD(Racks, "a leaf that takes all of its hosts' adapters is on no rail") {
  for (const Guid leaf : {add_switch(), add_switch()}) {
    add_hosts({{"mlx5_0", leaf}, {"mlx5_1", leaf}});
  }
  CHECK(leaf_rails(topology, names).empty());
}

}  // namespace
}  // namespace perfmgr::naming
