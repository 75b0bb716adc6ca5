/* The logs that cannot be read rightly. Each check gives false, with the cause as the error. */
#pragma once

#include "codec/smi_log/disorder.h"

/* That it has rows, and more good ones than spoilt ones. */
bool log_check_rows(const LogPass *pass, Error *error);

/* That the rows which seem to be one GPU's are. Notes the doubts that are too weak for a refusal.
 */
bool log_check_gpus(LogPass *pass, const Disorder *disorder, Error *error);

/* Whether a series' times and the log's headers show several loggers. */
bool log_has_several_loggers(const LogPass *pass, size_t series);
