"""The tracer's declarations of CUPTI, against NVIDIA's headers and libraries."""

import pytest
import real_cuda
from harness import ROOT, output_of

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("edition", real_cuda.EDITIONS)
def test_our_structs_read_what_the_real_cupti_walks(edition, tmp_path):
    library, program = real_cuda.cupti(edition), tmp_path / "cupti_abi"
    includes = [f"-isystem{folder}" for folder in real_cuda.header_folders(edition)]
    source = ROOT / "tests/program/cupti_abi.c"
    output_of("cc", f"-I{ROOT}/src", *includes, source, library, "-o", program)
    folders = f"{library.parent}:{real_cuda.libcuda().parent}"
    assert output_of(program, env={"LD_LIBRARY_PATH": folders}).splitlines() == [
        f"CUDA {edition}",
        "device 3 is 0123456789abcde",
        "first 1-2",
        "100 bytes 3-4",
        "200 bytes 5-6",
        "memset 7-8",
        "last 9-10",
    ]
