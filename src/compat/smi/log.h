/* nvidia-smi -q: a GPU's readings as indented lines. */
#pragma once

#include "compat/smi/cell.h"

/* The words of -d that we have, as bits. */
typedef unsigned SmiSections;

extern const char smi_section_names[];

/* 0 for a name that is not among them. */
SmiSections smi_section_named(const char *name);

/* No sections means all of them, without their figures of recent samples, as for a plain -q. */
Demand smi_log_demand(SmiSections sections);
void smi_write_log(Buffer *out, SmiSections sections, SmiRow row);
