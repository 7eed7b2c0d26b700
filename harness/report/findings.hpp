// The doctor's diagnosis, for people and for programs.
#pragma once

#include <ostream>

#include "analysis/doctor/doctor.hpp"

namespace gpupath::report {

void print_diagnosis(std::ostream& out, const doctor::Diagnosis& diagnosis);
void print_diagnosis_json(std::ostream& out, const doctor::Diagnosis& diagnosis);

}  // namespace gpupath::report
