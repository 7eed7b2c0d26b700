// The doctor's answer to pasted text.
#pragma once

#include "analysis/verdict/verdict.hpp"
#include "report/document/document.hpp"

namespace gpupath::report {

/// The causes first, then what could not be judged, and what each section was taken for.
Document describe_paste(const analysis::Verdict& verdict, const Pasted& pasted);

}  // namespace gpupath::report
