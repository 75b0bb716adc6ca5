/* nvidia-smi -q: every GPU's readings, as indented lines or as XML. */
#pragma once

#include "compat/smi/cell.h"

/* Bits of SmiSection. */
typedef unsigned SmiSections;

extern const char smi_section_names[];

/* 0 for a name that is not among them. */
SmiSections smi_section_named(const char *name);

/* No sections means a plain -q, which has more than all of them, but no figures of recent samples.
 */
Demand smi_log_demand(SmiSections sections);
void smi_write_log(Buffer *out, SmiSections sections, SmiRow row);
void smi_write_xml(Buffer *out, SmiRow row);
