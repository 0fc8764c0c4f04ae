#pragma once

#include "perfmgr/cli/command_line.h"

// Each prints what it did, and gives the exit code.
namespace perfmgr::ctl {

int silence(const Arguments& arguments);
int unsilence(const Arguments& arguments);
int accept(const Arguments& arguments);
int test_alert(const Arguments& arguments);
int import_files(const Arguments& arguments);
int sweep(const Arguments& arguments);

}  // namespace perfmgr::ctl
