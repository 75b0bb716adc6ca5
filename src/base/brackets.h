/* The brackets of a C++ declaration. */
#pragma once

/* Steps past the bracket that closes this (, [ or <, or else to the text's end. */
const char *brackets_skip(const char *text);
