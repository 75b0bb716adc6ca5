/* Kernels' names for a column. */
#include "base/buffer.h"
#include "base/index.h"
#include "model/kernels/short_names.h"
#include "unit.h"
#include "view/text/line.h"

#define ELEMENTWISE(width, functor)                                                                \
    "void at::native::vectorized_elementwise_kernel<" width ", at::native::" functor               \
    ", at::detail::Array<char*, 2> >(int, at::native::" functor ", at::detail::Array<char*, 2>)"
#define COPY(number, type)                                                                         \
    "direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#2}::operator()() "                \
    "const::{lambda()#" number "}::operator()() const::{lambda(" type ")#1}"
#define MULTIPLY(wrapper)                                                                          \
    wrapper "<float, float, float, at::native::binary_internal::MulFunctor<float> >"
#define KOKKOS(body)                                                                               \
    "void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<" body         \
    ", Kokkos::RangePolicy<Kokkos::Cuda>, Kokkos::Cuda> >()"
#define CUTLASS(name) "void cutlass::Kernel<" name ">(" name "::Params)"

typedef const char *const Example[2];

static void expect_together(Example *examples, size_t count, int width)
{
    const char *names[16];
    const char *short_names[16];
    Arena texts = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = examples[i][0];
    kernel_names_shorten(names, count, width, &texts, short_names);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(short_names[i], examples[i][1]);
    arena_free(&texts);
}

static void a_name_keeps_its_work_and_its_type(void **state)
{
    static Example examples[] = {
        {ELEMENTWISE("4", "FillFunctor<float>"),
         "vectorized_elementwise_kernel<FillFunctor<float>>"},
        {ELEMENTWISE("4", MULTIPLY("BinaryFunctor")),
         "vectorized_elementwise_kernel<MulFunctor<float>>"},
        {ELEMENTWISE("4", COPY("1", "unsigned char")),
         "vectorized_elementwise_kernel<direct_copy_kernel_cuda<unsigned char>>"},
        {CUTLASS("cutlass_80_simt_sgemm_128x32_8x5_nn_align1"),
         "cutlass_80_simt_sgemm_128x32_8x5_nn_align1"},
        {KOKKOS("md::PairForce<Kokkos::Cuda>"), "cuda_parallel_launch_local_memory<PairForce>"},
        {KOKKOS("Heat::step(double) const::{lambda(int)#1}"),
         "cuda_parallel_launch_local_memory<step>"},
        {"void cub::static_kernel<cub::policy_350_t, "
         "thrust::fill::functor<thrust::device_ptr<double> > >(long)",
         "static_kernel<fill<double>>"},
        {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float, 7>(int)",
         "gemvx::kernel<float>"},
        {"void (anonymous namespace)::softmax<c10::Half, 10>(c10::Half*)", "softmax<Half>"},
        {"saxpy(int, float, float*)", "saxpy"},
        {"triton_poi_fused_add_mul_12", "triton_poi_fused_add_mul_12"},
        {"loop_add_fusion.12", "loop_add_fusion.12"},
        {"(other kernels)", "(other kernels)"},
        {"", ""},
    };
    TABLE_EACH (example, examples)
        expect_together(example, 1, 100);
}

static void nccl_loses_its_placeholders(void **state)
{
    static Example examples[] = {
        {"ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t(ncclDevComm*, unsigned long, ncclWork*)",
         "ncclKernel_SendRecv_int8_t"},
        {"ncclDevKernel_AllReduce_Sum_bf16_TREE_LL(Storage<4096ul>)",
         "ncclDevKernel_AllReduce_bf16_TREE"},
        {"_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL7StorageILm4096EE",
         "ncclDevKernel_AllReduce_f32"},
    };
    expect_together(examples, COUNT_OF(examples), 40);
}

static void a_mangled_name_gives_its_identifiers(void **state)
{
    static Example examples[] = {
        {"_Z5saxpyifPf", "saxpy"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEEEEviT0_",
         "vectorized_elementwise_kernel<FillFunctor>"},
        {"_ZN7cutlass6KernelINS_4conv4GemmINS1_9TileShapeILi128ELin2EEEEEEEvNT_6ParamsE",
         "Gemm<128>"},
        {"_ZN7cutlass6KernelINS_4conv4GemmINS1_9TileShapeILi64ELin2EEEEEEEvNT_6ParamsE",
         "Gemm<64>"},
        {"_ZN12_GLOBAL__N_14stepEv", "step"},
        {"_Z99cut", "_Z99cut"},
    };
    expect_together(examples, COUNT_OF(examples), 60);
}

static void like_names_gain_what_differs(void **state)
{
    static Example examples[] = {
        {ELEMENTWISE("2", MULTIPLY("AUnaryFunctor")),
         "vectorized_elementwise_kernel<MulFunctor<float>, 2>"},
        {ELEMENTWISE("4", MULTIPLY("AUnaryFunctor")),
         "vectorized_elementwise_kernel<MulFunctor<float>, 4, AUnaryFunctor>"},
        {ELEMENTWISE("4", MULTIPLY("BUnaryFunctor")),
         "vectorized_elementwise_kernel<MulFunctor<float>, 4, BUnaryFunctor>"},
        {"saxpy(int, float*)", "saxpy(float)"},
        {"saxpy(int, double*)", "saxpy(double)"},
        {"void fluid::step<float>(int)", "fluid::step<float>"},
        {"void solid::step<float>(int)", "solid::step<float>"},
        {"void scan<1>(int*)", "scan #2"},
        {"void scan<1>(int**)", "scan #3"},
        {"scan #1", "scan #1"},
    };
    expect_together(examples, COUNT_OF(examples), 100);
}

static void a_narrow_column_keeps_what_differs(void **state)
{
    static Example examples[] = {
        {ELEMENTWISE("4", "FillFunctor<float>"), "vectorized_elementwise<Fill<float>>"},
        {ELEMENTWISE("4", COPY("4", "long")), "vectorized…<direct_copy<long>>"},
        {CUTLASS("cutlass_80_tensorop_s1688gemm_128x128_16x4_nn_align1"),
         "cutlass…s1688gemm_128x128_16x4_nn_align1"},
        {CUTLASS("cutlass_80_tensorop_s1688gemm_128x128_16x4_nn_align4"),
         "cutlass…s1688gemm_128x128_16x4_nn_align4"},
        {"triton_poi_fused_add_mul_native_layer_norm_backward_12",
         "triton_poi_fused_add_mul_native_layer…12"},
        {"triton_poi_fused_add_mul_native_layer_norm_backward_13",
         "triton_poi_fused_add_mul_native_layer…13"},
        {"行列積行列積行列積行列積行列積行列積行列積(int)",
         "行列積行列積行列積行列積行列積行列積行…"},
    };
    expect_together(examples, COUNT_OF(examples), 40);
}

static void many_like_names_all_differ_and_fit(void **state)
{
    enum {
        COUNT = 16000,
        WIDTH = 24
    };
    static const char *names[COUNT];
    static const char *short_names[COUNT];
    Arena texts = {0};
    Buffer name = {0};
    for (int i = 0; i < COUNT; i++) {
        buffer_clear(&name);
        buffer_add_text(&name, "void attention_forward_kernel<float");
        for (int bit = 0; bit < 14; bit++)
            buffer_add_text(&name, i >> bit & 1 ? ", true" : ", false");
        buffer_add_text(&name, i % 3 ? ">(int)" : "<<(");
        names[i] = arena_copy(&texts, name.data, name.length);
    }
    kernel_names_shorten(names, COUNT, WIDTH, &texts, short_names);

    Index seen = {0};
    TABLE_EACH (short_name, short_names) {
        assert_true(index_add(&seen, KEY(key_text(*short_name)), 0));
        assert_in_range(text_width(*short_name), 1, WIDTH);
    }
    index_free(&seen);
    buffer_free(&name);
    arena_free(&texts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_keeps_its_work_and_its_type),
        cmocka_unit_test(nccl_loses_its_placeholders),
        cmocka_unit_test(a_mangled_name_gives_its_identifiers),
        cmocka_unit_test(like_names_gain_what_differs),
        cmocka_unit_test(a_narrow_column_keeps_what_differs),
        cmocka_unit_test(many_like_names_all_differ_and_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
