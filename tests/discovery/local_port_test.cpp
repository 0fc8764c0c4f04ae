#include "discovery/local_port.h"

#include "tests/support/catch.h"

namespace perfmgr::discovery {
namespace {

const std::vector<LocalPortStatus> kPorts{
    {{"mlx4_0", 1}, true, PortState::Down, Lid{0xFFFF}},
    {{"mlx4_0", 2}, true, PortState::Init, Lid{}},
    {{"mlx5_0", 1}, false, PortState::Active, Lid{}},
    {{"mlx5_1", 1}, true, PortState::Init, Lid{9}},
    {{"mlx5_2", 1}, true, PortState::Active, Lid{5}},
    {{"mlx5_3", 1}, true, PortState::Active, Lid{6}},
};

LocalPort polling(const LocalPort& wanted) { return choose_among(kPorts, {wanted}).polling; }

TEST_CASE("the first active InfiniBand port that fits is chosen") {
  CHECK(polling({}) == LocalPort{"mlx5_2", 1});
  CHECK(polling({"mlx5_3"}) == LocalPort{"mlx5_3", 1});
}

TEST_CASE("a port for discovery alone needs a link but no LID") {
  CHECK(choose_among(kPorts, {{}, {"mlx4_0"}}).discovering == LocalPort{"mlx4_0", 2});
  CHECK_THROWS_WITH(choose_among(kPorts, {{}, {"smi0"}}), mentions("--discovery-ca-port"));
}

TEST_CASE("with no usable port, the message says what is missing") {
  CHECK_THROWS_WITH(choose_among({}, {}), mentions("no InfiniBand device"));
  CHECK_THROWS_WITH(polling({"mlx5_9"}), mentions("no device mlx5_9") && mentions("mlx5_3 port 1"));
  CHECK_THROWS_WITH(polling({"", 3}), mentions("no device with a port 3"));
  CHECK_THROWS_WITH(polling({"mlx5_0"}), mentions("Ethernet"));
  CHECK_THROWS_WITH(polling({"mlx4_0", 1}), mentions("link is down"));
  CHECK_THROWS_WITH(polling({"mlx4_0"}), mentions("port 2 has a link but no LID"));
  CHECK_THROWS_WITH(polling({"mlx5_1"}), mentions("no subnet manager"));
}

}  // namespace
}  // namespace perfmgr::discovery
