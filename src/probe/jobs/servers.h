/* The processes of vLLM and SGLang, which say what they are in their titles alone. */
#pragma once

#include "probe/jobs/attribution.h"

/* Where the process is one of those, makes it a member of its server's job. */
void servers_recognise(const JobSubject *subject, Attribution *attribution);
