// The records are shaped as Slurm 22.05 printed them.
#include "perfmgr/slurm/jobs.h"

#include "base/error.h"
#include "tests/support/catch.h"

namespace perfmgr::slurm {
namespace {

using Allocations = std::vector<Allocation>;

Time at(long seconds) { return Time(std::chrono::seconds(1'798'888'000 + seconds)); }

ChosenRun run_of(std::string_view output, std::string_view id,
                 Period wanted = Period::everything()) {
  return choose_run(parse_records(output), JobId::parse(id), wanted, at(900));
}

bool notes(const ChosenRun& job, std::string_view words) {
  return job.notes.size() == 1 && job.notes[0].find(words) != std::string::npos;
}

bool fails(std::string_view output, std::string_view id, std::string_view words) {
  try {
    run_of(output, id);
  } catch (const Error& error) {
    return std::string_view(error.what()).find(words) != std::string::npos;
  }
  return false;
}

constexpr std::string_view kJobWithSteps =
    "1|COMPLETED|1798888713|1798888713|1798888720|00:00:00|r1n[1-2],r2n[1-2]\n"
    "1.batch|COMPLETED|1798888713|1798888713|1798888720|00:00:00|r1n1\n"
    "1.0|COMPLETED|1798888713|1798888713|1798888713|00:00:00|r1n[1-2]\n"
    "1.1+0|COMPLETED|1798888716|1798888716|1798888720|00:00:00|r1n1\n"
    "1.1+1|COMPLETED|1798888716|1798888716|1798888720|00:00:00|r2n1\n";

constexpr std::string_view kFirstRun =
    "7|REQUEUED|1798888713|1798888713|1798888723|00:00:00|node19\n";

}  // namespace

TEST_CASE("a job is its allocation, without its steps") {
  const ChosenRun job = run_of(kJobWithSteps, "1");
  CHECK(job.allocations == Allocations{{"r1n[1-2],r2n[1-2]", {at(713), at(720)}}});
  CHECK(job.notes.empty());
}

TEST_CASE("a step has its own hosts and times, and lasts a second at least") {
  CHECK(run_of(kJobWithSteps, "1.0").allocations == Allocations{{"r1n[1-2]", {at(713), at(714)}}});
  CHECK(run_of(kJobWithSteps, "1.batch").allocations.at(0).hosts == "r1n1");
  CHECK(fails(kJobWithSteps, "1.10", "no step '10'. Its steps include batch, 0, 1+0, 1+1."));
}

TEST_CASE("a heterogeneous step is all of its parts, or the one that is named") {
  CHECK(run_of(kJobWithSteps, "1.1").allocations.size() == 2);
  CHECK(run_of(kJobWithSteps, "1.1+1").allocations == Allocations{{"r2n1", {at(716), at(720)}}});
}

TEST_CASE("a heterogeneous job is all of its parts") {
  const ChosenRun job = run_of(
      "9+0|COMPLETED|1798888713|1798888713|1798888719|00:00:00|node17\n"
      "9+1|COMPLETED|1798888713|1798888713|1798888719|00:00:00|node[18-19]\n",
      "9");
  CHECK(job.allocations.size() == 2);
  CHECK(notes(job, "ask about 9+0 for one alone"));
}

TEST_CASE("an array gives the tasks that have started, and a running one ends now") {
  const ChosenRun job = run_of(
      "11_0|COMPLETED|1798888713|1798888713|1798888717|00:00:00|node20\n"
      "11_2|RUNNING|1798888713|1798888719|Unknown|00:00:00|node17\n"
      "11_[4-5%2]|PENDING|1798888713|Unknown|Unknown|00:00:00|None assigned\n",
      "11");
  CHECK(job.allocations ==
        Allocations{{"node20", {at(713), at(717)}}, {"node17", {at(719), at(900)}}});
  CHECK(job.notes.at(0) == "Job 11 is still running; this is its time so far.");
}

TEST_CASE("a requeued job is its last run, or the one in the wanted period") {
  const std::string output =
      std::string(kFirstRun) + "7|COMPLETED|1798888723|1798888728|1798888744|00:00:00|node20\n";
  CHECK(run_of(output, "7").allocations == Allocations{{"node20", {at(728), at(744)}}});
  CHECK(notes(run_of(output, "7"), "1 other run"));
  CHECK(run_of(output, "7", {at(0), at(725)}).allocations.at(0).hosts == "node19");
}

TEST_CASE("a requeued job that has not started again is the run that it had") {
  for (const char* latest :
       {"7|PENDING|1798888723|Unknown|Unknown|00:00:00|None assigned\n",
        "7|CANCELLED by 0|1798888723|None|1798888803|00:00:00|None assigned\n"}) {
    const ChosenRun job = run_of(std::string(kFirstRun) + latest, "7");
    CHECK(job.allocations == Allocations{{"node19", {at(713), at(723)}}});
    CHECK(notes(job, "this is the run before"));
  }
}

TEST_CASE("an id that was used again is not mixed with the older job") {
  const ChosenRun job = run_of(
      "12_0|COMPLETED|1798000000|1798000000|1798000004|00:00:00|node20\n"
      "12_1|COMPLETED|1798000000|1798000000|1798000004|00:00:00|node20\n"
      "12|COMPLETED|1798888713|1798888713|1798888717|00:00:00|node17\n",
      "12");
  CHECK(job.allocations == Allocations{{"node17", {at(713), at(717)}}});
}

TEST_CASE("a job that shrank is one run, in which some hosts left early") {
  const ChosenRun job = run_of(
      "22|RESIZING|1798888789|1798888789|1798888797|00:00:00|node[17-19]\n"
      "22|COMPLETED|1798888797|1798888789|1798888812|00:00:00|node[17-18]\n",
      "22");
  CHECK(job.allocations ==
        Allocations{{"node[17-19]", {at(789), at(797)}}, {"node[17-18]", {at(789), at(812)}}});
  CHECK(job.notes.empty());
}

TEST_CASE("time in suspension is noted") {
  CHECK(notes(run_of("23|COMPLETED|1798888789|1798888789|1798888812|00:00:06|node19\n", "23"),
              "was suspended"));
}

TEST_CASE("a job that never ran, or is not known, is an error that says which") {
  CHECK(fails("4|PENDING|1798888713|Unknown|Unknown|00:00:00|None assigned\n", "4",
              "Slurm job 4 has not run: it is PENDING."));
  CHECK(fails("5|CANCELLED by 0|1798888713|1798888713|1798888713|00:00:00|None assigned\n", "5",
              "has not run"));
  CHECK(fails("", "7", "hides other users' jobs"));
  CHECK(fails("", "11_4", "only once it has started"));
  CHECK(fails("7 COMPLETED\n", "7", "not the fields"));
  CHECK(fails("7|COMPLETED|2027-01-02T11:18:33|Unknown|Unknown|00:00:00|a1\n", "7",
              "SLURM_TIME_FORMAT"));
}

TEST_CASE("only a whole job id is passed to sacct") {
  for (const char* id :
       {"", "--help", "1,2", "1 2", "1;ls", "job", "47l1", "1_", "1.", ":1", "a,b:1", "1_2_3"}) {
    CHECK_THROWS_AS(JobId::parse(id), UsageError);
  }
  for (const char* id : {"1", "1_2.batch", "9+1.0", "1.0+1", "beta-2:1"}) {
    CHECK(JobId::parse(id).text() == id);
  }
}

TEST_CASE("a job's name stays one line of text, whatever it holds") {
  const auto records = parse_records(
      "1#COMPLETED#1798888713#1798888713#1798888720#00:00:00#n1#mallory#a|b\x1b[2J\n"
      "2|COMPLETED|1798888713|1798888713|1798888720|00:00:00|n2|alice|forged\n"
      "\n"
      "3#RUNNING#1798888713#1798888713#Unknown#00:00:00#n3#bob#\n",
      "#");
  REQUIRE(records.size() == 2);
  CHECK(records[0].name.starts_with("a|b [2J 2|COMPLETED"));
  CHECK(records[1].user == "bob");
  CHECK(parse_records("1|FAILED|1|1|2|0|n1|bob|a|b\n").at(0).name == "a|b");
}

TEST_CASE("the controller's end for a running job is only its time limit") {
  const auto records = parse_records(
      "1|RUNNING|1798888713|1798888713|1798899999|0|n1|bob|a\n"
      "2|PENDING|1798888713|N/A|N/A|0||bob|b\n");
  const auto jobs = jobs_in(records, Period::everything(), at(900));
  REQUIRE(jobs.size() == 1);
  CHECK(jobs[0].running);
  CHECK(jobs[0].period == Period{at(713), at(900)});
}

TEST_CASE("a period's jobs are its runs and tasks, each with its parts together") {
  const auto records =
      parse_records(std::string(kFirstRun) +
                    "7|CANCELLED by 1001|1798888723|1798888728|1798888744|00:00:00|node20\n"
                    "9+0|COMPLETED|1798888713|1798888730|1798888739|00:00:00|node17\n"
                    "9+1|COMPLETED|1798888713|1798888730|1798888739|00:00:00|node[18-19]\n"
                    "11_0|COMPLETED|1798888713|1798888740|1798888747|00:00:00|node20\n"
                    "11_1|COMPLETED|1798888713|1798888740|1798888747|00:00:00|node21\n"
                    "11_[4-5%2]|PENDING|1798888713|Unknown|Unknown|00:00:00|None assigned\n"
                    "22|RESIZING|1798888789|1798888789|1798888797|00:00:00|node[17-19]\n"
                    "22|COMPLETED|1798888797|1798888789|1798888812|00:00:00|node[17-18]\n");
  const auto listed = [&](Period period) {
    std::string text;
    for (const Job& job : jobs_in(records, period, at(900))) {
      text += fmt::format("{} {} {}, ", job.id, job.state, job.allocations.size());
    }
    return text;
  };
  CHECK(listed(Period::everything()) ==
        "7 REQUEUED 1, 7 CANCELLED 1, 9 COMPLETED 2, 11_0 COMPLETED 1, 11_1 COMPLETED 1, "
        "22 COMPLETED 2, ");
  CHECK(listed({at(723), at(730)}) == "7 CANCELLED 1, ");
}

}  // namespace perfmgr::slurm
