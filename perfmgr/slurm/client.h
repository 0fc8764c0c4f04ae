#pragma once

#include <map>
#include <memory>

#include "base/error.h"
#include "perfmgr/slurm/records.h"

namespace perfmgr {
struct ProcessResult;
}

namespace perfmgr::slurm {

// This machine has none of Slurm's programs, or no configuration for them.
class Absent : public Error {
 public:
  using Error::Error;
};

// Asks Slurm's own programs, which are found on PATH and run as the user.
class Client {
 public:
  struct Settings {
    // For all questions together: left alone, sacct waits for minutes on a slurmdbd that hangs.
    Milliseconds patience;
    std::string cluster;  // empty for the local one
    // Whether to take what this process was told in the last half minute, failures included.
    bool reuse_answers = false;
  };

  explicit Client(Settings settings);

  // These two throw Error. Where the accounting fails, they ask the controller.
  // Every run under that id, each followed by its steps if the id has one.
  std::vector<JobRecord> records_of(const JobId& id);
  // Of every user, without steps. Some may lie outside the period.
  std::vector<JobRecord> records_in(Period period);

  // Whether the last records were the controller's, which forgets a job minutes after its end.
  bool used_controller() const { return used_controller_; }

  // Whether the source of those records has PrivateData=jobs. True if it does not answer in time.
  bool has_private_jobs();
  // The same, unless this user is exempt.
  bool hides_jobs_from_user();

  // Each NodeName's NodeHostname, without its domain. Empty if the controller does not answer.
  const std::map<std::string, std::string>& host_names();

 private:
  struct Answers;

  ProcessResult run(std::vector<std::string> command, Milliseconds longest = Milliseconds::max());
  std::vector<std::string> on_cluster(std::vector<std::string> command) const;
  std::vector<JobRecord> ask(std::vector<std::string> sacct_options,
                             std::optional<std::vector<std::string>> squeue_options);

  Settings settings_;
  std::shared_ptr<Answers> answers_;
  Milliseconds waited_{};
  bool used_controller_ = false;
  std::optional<std::map<std::string, std::string>> host_names_;
};

}  // namespace perfmgr::slurm
