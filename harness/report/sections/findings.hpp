// The doctor's diagnosis, for people and for programs.
#pragma once

#include <cstdint>
#include <ostream>

#include "report/document/document.hpp"
#include "report/wording/answer.hpp"

namespace gpupath::report {

/// Up to `most` of those that are not reasons of the verdict. Nothing if there are none.
void add_findings(Document& out, const Answer& verdict, std::size_t most = SIZE_MAX);
void add_unchecked(Document& out, const Answer& verdict);

/// In json.cpp.
void print_diagnosis_json(std::ostream& out, const Answer& verdict, const Pasted& pasted);

}  // namespace gpupath::report
