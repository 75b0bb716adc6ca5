/* Demangling of kernels' names. The symbols are as g++ writes them. */
#include "base/buffer.h"
#include "probe/kernels/demangler.h"
#include "unit.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SAXPY "_Z5saxpyifPf"

static int make_demangler(void **state)
{
    *state = demangler_new();
    return !*state;
}

static int free_demangler(void **state)
{
    demangler_free(*state);
    return 0;
}

static void expect(Span name, const char *text)
{
    assert_int_equal(name.length, strlen(text));
    assert_memory_equal(name.start, text, name.length);
}

/* That of f(P<T, T>), where each T is such a pair again. So each level doubles the name's length.
 */
static Span doubling_symbol(Buffer *symbol, int levels)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    buffer_add_text(symbol, "_Z1f1PI");
    for (int i = 1; i < levels; i++)
        buffer_add_text(symbol, "S_I");
    buffer_add_text(symbol, "iiE");
    for (int i = 0; i < levels - 1; i++)
        buffer_printf(symbol, "S%c_E", digits[i]);
    return span_of(symbol->data);
}

static void symbols_are_demangled_and_the_rest_is_left(void **state)
{
    static const char *const examples[][2] = {
        {SAXPY, "saxpy(int, float, float*)"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_",
         "void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float> >(int, "
         "at::native::FillFunctor<float>)"},
        {SAXPY, "saxpy(int, float, float*)"},
        {"ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn"},
        {"f", "f"}, /* which is also how the type float is mangled */
        {"_Znonsense", "_Znonsense"},
        {"", ""},
    };
    Span names[COUNT_OF(examples)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = span_of(examples[i][0]);
    demangler_run(*state, names, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect(names[i], examples[i][1]);
}

static void a_name_needs_no_nul_and_may_hold_one(void **state)
{
    Span names[] = {{SAXPY "f", strlen(SAXPY)}, {SAXPY "\0f", strlen(SAXPY) + 2}};
    demangler_run(*state, names, 2);
    expect(names[0], "saxpy(int, float, float*)");
    assert_int_equal(names[1].length, strlen(SAXPY) + 2);
}

static void long_names_stay_mangled_and_spoil_no_other(void **state)
{
    Buffer symbols[4] = {0};
    buffer_add_text(&symbols[3], "_Z1f");
    buffer_add_repeated(&symbols[3], 'i', 2000);
    Span names[] = {doubling_symbol(&symbols[0], 2), doubling_symbol(&symbols[1], 13),
                    doubling_symbol(&symbols[2], 36), span_of(symbols[3].data), span_of(SAXPY)};
    demangler_run(*state, names, COUNT_OF(names));
    expect(names[0], "f(P<P<int, int>, P<int, int> >)");
    for (int i = 1; i < 4; i++)
        expect(names[i], symbols[i].data);
    expect(names[4], "saxpy(int, float, float*)");
    TABLE_EACH (symbol, symbols)
        buffer_free(symbol);
}

static bool a_child_has_ended(void)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    return sigtimedwait(&child, NULL, &(struct timespec){0}) == SIGCHLD;
}

static void known_names_cost_no_child(void **state)
{
    Span names[] = {span_of(SAXPY), span_of("_Znonsense")};
    Span again[] = {names[1], names[0]};
    a_child_has_ended();
    demangler_run(*state, names, 2);
    while (wait(NULL) > 0) /* on a loaded machine, it may be slow to end */
        continue;
    assert_true(a_child_has_ended());

    demangler_run(*state, again, 2);
    assert_int_equal(wait(NULL), -1);
    assert_false(a_child_has_ended());
    assert_ptr_equal(again[1].start, names[0].start);
}

static void the_callers_own_child_is_left_to_it(void **state)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(7);
    siginfo_t child;
    assert_int_equal(waitid(P_PID, (id_t)pid, &child, WEXITED | WNOWAIT), 0);
    demangler_run(*state, (Span[]){span_of(SAXPY)}, 1);
    assert_int_equal(waitid(P_PID, (id_t)pid, &child, WEXITED), 0);
    assert_int_equal(child.si_status, 7);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_demangler, free_demangler)
    const struct CMUnitTest tests[] = {
        TEST(symbols_are_demangled_and_the_rest_is_left),
        TEST(a_name_needs_no_nul_and_may_hold_one),
        TEST(long_names_stay_mangled_and_spoil_no_other),
        TEST(known_names_cost_no_child),
        TEST(the_callers_own_child_is_left_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
