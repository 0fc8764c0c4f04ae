#include "base/process.h"

#include <fcntl.h>

#include <csignal>
#include <thread>

#include "base/descriptor.h"
#include "tests/support/catch.h"

namespace perfmgr {
namespace {

using namespace std::chrono_literals;

ProcessRequest shell(const std::string& script, const std::string& input = "") {
  return {{"sh", "-c", script}, input, 10min};
}

TEST_CASE("a program gets its input and arguments untouched, and its results come back") {
  ProcessRequest request = shell("cat; echo \"$0\"; printf 'one\\ntwo\\n' >&2; exit 3", "in ");
  request.arguments.emplace_back("$(x); *");
  const ProcessResult result = run_process(request);
  CHECK(result.output == "in $(x); *\n");
  CHECK(result.errors == "one\ntwo\n");
  CHECK(result.outcome() == "exited with 3: two");
}

TEST_CASE("large input and output block nothing, and output stops at its limit") {
  const std::string input(3 << 20, 'x');
  CHECK(run_process(shell("true", input)).succeeded());
  const ProcessResult result = run_process(shell("cat; cat /dev/stdin >&2", input));
  CHECK(result.succeeded());
  CHECK(result.output.size() == 1 << 20);
  CHECK(result.errors.size() == 1 << 20);
}

TEST_CASE("a timeout or a stop ends a program that would run for ever") {
  ProcessRequest request = shell("sleep 3600 & sleep 3600");
  std::stop_source stop;
  const std::jthread stopper([&] { stop.request_stop(); });
  const ProcessResult stopped = run_process(request, stop.get_token());
  CHECK_FALSE(stopped.exit_code);
  CHECK_FALSE(stopped.timed_out);
  request.timeout = 50ms;
  CHECK(run_process(request).outcome() == "timed out");
}

TEST_CASE("what a program leaves running does not hold up its result") {
  const ProcessResult result = run_process(shell("sleep 3600 & echo $!"));
  REQUIRE(result.succeeded());
  CHECK(kill(std::stoi(result.output), SIGKILL) == 0);
}

TEST_CASE("a program inherits no descriptor and no signal handling") {
  const Descriptor inheritable(open("/dev/null", O_RDONLY));
  CHECK(run_process(shell("test ! -e /dev/fd/" + std::to_string(inheritable.get()))).succeeded());

  sigset_t blocked, before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto handler = std::signal(SIGUSR1, SIG_IGN);
  CHECK(run_process(shell("kill -USR1 $$")).outcome() == "was ended by a signal");
  std::signal(SIGUSR1, handler);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

TEST_CASE("a program that does not exist is an error") {
  CHECK_THROWS_WITH(run_process({{"perfmgr-no-such-program"}, "", 1min}),
                    mentions("cannot run perfmgr-no-such-program: No such file"));
}

}  // namespace
}  // namespace perfmgr
