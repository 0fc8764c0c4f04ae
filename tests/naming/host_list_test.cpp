#include "naming/host_list.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/error.h"
#include "naming/host_span.h"
#include "tests/support/catch.h"

namespace perfmgr::naming {
using Hosts = std::vector<std::string>;

TEST_CASE("host lists expand as in Slurm") {
  CHECK(expand_host_list("n[008-010,100]") == Hosts{"n008", "n009", "n010", "n100"});
  CHECK(expand_host_list("n[9-11]") == Hosts{"n9", "n10", "n11"});
  CHECK(expand_host_list("n[99-100]") == Hosts{"n99", "n100"});
  CHECK(expand_host_list("r[1-2]n[01-02]-ib") ==
        Hosts{"r1n01-ib", "r1n02-ib", "r2n01-ib", "r2n02-ib"});
  CHECK(expand_host_list("a, b[1, 3]\nc d,") == Hosts{"a", "b1", "b3", "c", "d"});
  CHECK(expand_host_list("").empty());
}

TEST_CASE("a malformed host list is refused") {
  for (const char* list : {"n[1-", "n1]", "n[]", "n[5-3]", "n[a-c]", "n[1-2-3]", "n[[1]]", "n[-1]",
                           "n[1-99999999999999999999999]"}) {
    CAPTURE(list);
    CHECK_THROWS_AS(expand_host_list(list), UsageError);
  }
}

TEST_CASE("a host list of billions is refused however it is spelled") {
  for (const char* list : {"n[1-9999999999]", "a[1-9999]b[1-9999]c[1-9999]",
                           "a[1-60000],b[1-60000]", "a[1-60000,1-60000]"}) {
    CHECK_THROWS_WITH(expand_host_list(list), mentions("more than 100000"));
  }
  CHECK(expand_host_list("n[1-100000]").size() == kMostHosts);
}

TEST_CASE("hosts compress to ranges") {
  CHECK(compress_host_list({"n003", "n001", "n002", "n007", "login", "n002"}) ==
        "login,n[001-003,007]");
  CHECK(compress_host_list({"n9", "n10", "r1n1", "r1n2", "r2n1"}) == "n[9-10],r1n[1-2],r2n1");
  CHECK(compress_host_list({}).empty());
}

TEST_CASE("a compressed list expands to the same hosts") {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::set<std::string> hosts;
    for (int i = 0; i < 30; ++i) {
      std::string host = "n";
      for (unsigned letters = random() % 4; letters > 0; --letters) host += "00199a-"[random() % 7];
      hosts.insert(host);
    }
    Hosts again = expand_host_list(compress_host_list({hosts.begin(), hosts.end()}));
    std::ranges::sort(again);
    REQUIRE(again == Hosts(hosts.begin(), hosts.end()));
  }
}

TEST_CASE("numbers in names sort by value") {
  Hosts hosts{"n10", "n9b", "n", "n09", "n9", "m100"};
  std::ranges::sort(hosts, natural_less);
  CHECK(hosts == Hosts{"m100", "n", "n09", "n9", "n9b", "n10"});
}

TEST_CASE("a switch's hosts are summed up by their longest run") {
  CHECK(host_span({"n01", "n02", "n04", "login", "n90"}) == "n[01-04]");
  CHECK(host_span({"r1n1-ib0", "r1n2-ib0", "r1n3-ib0"}) == "r1n[1-3]-ib0");
  CHECK(host_span({"zeus", "atlas"}) == "atlas");
}

}  // namespace perfmgr::naming
