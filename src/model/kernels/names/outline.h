/* Reduces a C++ kernel to its function, the template argument that says most about its work, and
 * the type of its elements: vectorized_elementwise_kernel<FillFunctor<float>>. */
#pragma once

#include "base/buffer.h"
#include "model/kernels/names/words.h"

/* Appends that, with the word at each difference. What is no C++ function is appended whole. */
void kernel_name_add_outline(Buffer *out, const char *name, const Differences *differences);
