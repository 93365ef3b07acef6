// All of the command's JSON, in one file because its library is slow to compile.
#pragma once

#include <string>

#include "tools/bench/report.h"
#include "tools/doctor/doctor.h"
#include "tools/run/run.h"
#include "tools/stats/totals.h"

namespace convoy::tools {

// Each is one object and a newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Diagnosis& diagnosis);
std::string to_json(const RunReport& report);
std::string to_json(const bench::Report& report);
std::string to_json(const Totals& totals);
std::string error_json(const std::string& message);

}  // namespace convoy::tools
