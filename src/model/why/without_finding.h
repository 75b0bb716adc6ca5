/* The words for a launch in which no rule has found anything. */
#pragma once

#include "model/why/explanation.h"

/* Calls it healthy, with the evidence, or unknown, with what could not be seen. */
void explain_without_finding(const Inquiry *inquiry, const Followed *followed,
                             Explanation *explanation);
