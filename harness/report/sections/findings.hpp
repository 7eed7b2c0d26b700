// The doctor's diagnosis, for people and for programs.
#pragma once

#include "analysis/doctor/doctor.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// Nothing if there are no findings.
void add_findings(Document& out, const doctor::Diagnosis& diagnosis, std::size_t most);

void print_diagnosis(std::ostream& out, const doctor::Diagnosis& diagnosis);
void print_diagnosis_json(std::ostream& out, const doctor::Diagnosis& diagnosis);

}  // namespace gpupath::report
