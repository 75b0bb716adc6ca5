/* The names of native functions, and whose code they are. */
#include "probe/stacks/native/libraries.h"
#include "probe/stacks/native/names.h"
#include "unit.h"

typedef const char *const Example[2];

static void expect(void (*add)(Buffer *, const char *), Example example)
{
    Buffer name = {0};
    add(&name, example[0]);
    assert_string_equal(buffer_text(&name), example[1]);
    buffer_free(&name);
}

static void symbols_become_readable(void **state)
{
    static Example examples[] = {
        {"PMPI_Allreduce", "MPI_Allreduce"},
        {"pmpi_barrier_", "mpi_barrier_"},
        {"__halo_MOD_exchange", "halo::exchange"},
        {"__MOD_", "__MOD_"},
        {"MAIN__", "MAIN"},
        {"step.constprop.0", "step"},
        {"clock_nanosleep@GLIBC_2.2.5", "clock_nanosleep"},
        {"_ZN4c10d7Reducer17finalize_backwardEv.cold", "c10d::Reducer::finalize_backward"},
        {"_Znonsense", "_Znonsense"},
    };
    TABLE_EACH (example, examples)
        expect(name_add_readable, *example);
}

static void declarations_keep_only_their_names(void **state)
{
    static Example examples[] = {
        {"unsigned long a::B<int, c<d> >::f<void (*)(int)>(int) const &", "a::B::f"},
        {"std::vector<int> const& f<int>()", "f"},
        {"(anonymous namespace)::step[abi:cxx11](int)", "step"},
        {"A::f(int) const::{lambda(int)#1}::operator()(int) const", "A::f::{lambda#1}::operator()"},
        {"S& operator<< <char>(S&, char)", "operator<<"},
        {"A::operator[](int)", "A::operator[]"},
        {"operator new(unsigned long)", "operator new"},
        {"std::enable_if<(1)>(0), void>::type operators::run<1>()", "operators::run"},
        {"void constant<int>()", "constant"},
        {"non-virtual thunk to A::~A()", "A::~A"},
        {"broken<(", "broken"},
    };
    TABLE_EACH (example, examples)
        expect(name_add_shortened, *example);
}

static void installed_code_is_told_from_the_users(void **state)
{
    static const char *const installed[] = {
        "/usr/lib64/libc.so.6",
        "/usr/local/cuda-12.4/lib64/libnvJitLink.so.12",
        "/home/ada/venv/lib/python3.12/site-packages/numpy/core.so",
        "/apps/openmpi/5.0/lib/libmpi.so.40",
        "[vdso]",
    };
    static const char *const own[] = {"/home/ada/build/libsolver.so", "/opt/app/lib/libcore.so",
                                      "/usr/src/app/libmesh.so"};
    TABLE_EACH (path, installed)
        assert_true(libraries_have_object(-1, 1, *path));
    TABLE_EACH (path, own)
        assert_false(libraries_have_object(-1, 1, *path));
    assert_true(libraries_have_source("/apps/gcc/13/include/c++/13/thread"));
    assert_false(libraries_have_source("/home/ada/solver/include/grid.h"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_become_readable),
        cmocka_unit_test(declarations_keep_only_their_names),
        cmocka_unit_test(installed_code_is_told_from_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
