#include "perfmgr/analysis/slurm.h"

#include "base/error.h"
#include "tests/support/catch.h"

namespace perfmgr::analysis {
namespace {

Time at(long seconds) { return Time(std::chrono::seconds(1'800'000'000 + seconds)); }

std::string failure(std::string_view output, std::string_view job) {
  try {
    parse_sacct(output, job, at(900));
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

constexpr std::string_view kJobWithSteps =
    "4711|CANCELLED by 1000|1800000000|1800000600|node[001-004,009]\n"
    "4711.batch|CANCELLED|1800000000|1800000601|node001\n"
    "4711.0|COMPLETED|1800000010|1800000200|node[001-002]\n"
    "4711.10|COMPLETED|1800000300|1800000300|node009\n";

}  // namespace

TEST_CASE("a job is its allocation, without its steps") {
  CHECK(parse_sacct(kJobWithSteps, "4711", at(900)) ==
        std::vector<Allocation>{{"4711", "node[001-004,009]", {at(0), at(600)}}});
}

TEST_CASE("a step has its own hosts and times") {
  CHECK(parse_sacct(kJobWithSteps, "4711.0", at(900)) ==
        std::vector<Allocation>{{"4711.0", "node[001-002]", {at(10), at(200)}}});
  CHECK(parse_sacct(kJobWithSteps, "4711.batch", at(900)).at(0).hosts == "node001");
  CHECK(parse_sacct(kJobWithSteps, "4711.10", at(900)).at(0).period == Period{at(300), at(301)});
}

TEST_CASE("an array gives the tasks that have started, and a running one ends now") {
  const auto tasks = parse_sacct(
      "50_1|COMPLETED|1800000000|1800000100|a1\r\n"
      "50_2|RUNNING|1800000050|Unknown|a2\r\n"
      "50_[3-9%2]|PENDING|Unknown|Unknown|None assigned\r\n",
      "50", at(900));
  CHECK(tasks == std::vector<Allocation>{{"50_1", "a1", {at(0), at(100)}},
                                         {"50_2", "a2", {at(50), at(900)}, true}});
}

TEST_CASE("a job that never ran, or is not known, is an error that says which") {
  CHECK(failure("7|PENDING|Unknown|Unknown|None assigned\n", "7") ==
        "Slurm job 7 has not run: it is PENDING.");
  CHECK(failure("7|CANCELLED by 0|None|1800000000|None assigned\n", "7").find("has not run") !=
        std::string::npos);
  CHECK(failure("", "7").starts_with("sacct knows no job 7"));
  CHECK(failure(kJobWithSteps, "4711.3").starts_with("sacct knows no job 4711.3"));
  CHECK(failure("7 COMPLETED\n", "7").find("five fields") != std::string::npos);
  CHECK(failure("7|COMPLETED|12 parsecs|Unknown|a1\n", "7").find("cannot be read") !=
        std::string::npos);
}

TEST_CASE("only a job id is passed to sacct") {
  for (const char* id : {"", "--help", "1,2", "1 2", "1;ls", "job"}) {
    CHECK_THROWS_AS(ask_slurm(id, at(0)), UsageError);
  }
}

}  // namespace perfmgr::analysis
