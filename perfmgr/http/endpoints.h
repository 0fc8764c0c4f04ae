#pragma once

#include "perfmgr/http/answer.h"
#include "perfmgr/metrics/live_state.h"

// What is served beside the API. Each throws Refusal or Error.
namespace perfmgr::http {

void answer_scrape(const metrics::LiveStateSource& live, const std::string& database,
                   const Request& request, Answer& answer);

// Refuses if the database cannot be read, or if `recording` and no sweep has been stored lately.
void answer_healthz(const std::string& database, bool recording, Answer& answer);

void answer_page(const Request& request, Answer& answer);

}  // namespace perfmgr::http
