/* Each job's verdict, where its ranks are, and the cure. */
#pragma once

#include "model/why/explanation.h"
#include "view/text/line.h"

void why_table_render(Page *page, const Explanations *explanations, int width);
