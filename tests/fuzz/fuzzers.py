"""Runs each libFuzzer target from seeds that the program and this file give.

Without an argument it makes a short run with a fixed seed. Given seconds, each target runs that
long with a new one. What a run finds stays in build/fuzz/work.
"""

import gzip
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import python_seeds

sys.path.append(str(Path(__file__).parent.parent / "program"))
import trace_files

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/fuzz/work"

DMON = """#Date Time gpu pwr gtemp sm mem fb
#YYYYMMDD HH:MM:SS Idx W C % % MB
 20261225 10:00:00 0 43 48 - 5 100
 20261225 10:00:00 1 44 49 7 5 100
 20261225 10:00:01 0 45 48 9 5 200
"""
QUERY = """timestamp, index, name, uuid, utilization.gpu [%], memory.used [MiB], power.draw [W]
2026/12/25 10:00:00.100, 0, H100, GPU-1, 40 %, 100 MiB, 70.5 W
2026/12/25 10:00:01.100, 0, H100, GPU-1, [N/A], 200 MiB, 80.5 W
"""
TABLE = """Fri Dec 25 10:00:00 2026
| NVIDIA-SMI 590.48.01 |
|   0  H100   On  | 00000000:00:09.0 Off |  0 |
| N/A   52C    P0  432W /  700W | 11125MiB /  81559MiB | 9% Default |
| Processes: |
|    0   N/A  N/A   7   C   python   22MiB |
Unable to determine the device handle for GPU0: GPU is lost
"""
STAT = "7 (python) S 1 0 0 0 -1 0 0 0 0 0 5 0 0 0 20 0 1 0 900 0 256 0\nTgid:\t7\nUid:\t0\t0\n"
STAT += "rchar: 5\nwchar: 6\nCpus_allowed_list:\t0-1,4\n3:cpu,cpuacct:/a\n"
CGROUPS = [
    "slurmstepd.scope/job_7/step_0/user",
    f"kubepods/burstable/pod{'1' * 36}/{'a' * 64}",
    f"docker-{'b' * 64}.scope",
    "lsf/c/job.5.1",
    "pbs_jobs.service/jobid/7.head",
]
ENVIRONMENTS = [
    "SLURM_JOB_ID=7 SLURM_PROCID=1 SLURM_STEP_ID=0",
    "RANK=1 WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT=1",
    "OMPI_COMM_WORLD_RANK=1 PMIX_NAMESPACE=9",
    "LSB_JOBID=1 LSB_JOBINDEX=2 --api-key x http://a:b@c",
    "PMI_RANK=0 MPI_LOCALRANKID=0",
]
MACHINE = """cpu  1 2 3 4 5 6 7 8\ncpu0 1\nbtime 1700000000\nMemTotal: 9 kB\nMemAvailable: 4 kB
 8 0 sda 1 2 3 4 5 6 7 8\n 8 1 sda1 1 2 3 4 5 6 7 8\n eth0: 1 2 3 4 5 6 7 8 9 10
NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.95.05  x\n"""
KERNEL_NAMES = """
void at::fill<4, at::(anonymous namespace)::FillFunctor<float>, Array<char*, 1> >(int, float*)
void at::fill<2, at::f<int>(T&)::{lambda()#2}::operator()() const::{lambda(unsigned char)#1}>(int)
decltype(x) cutlass::Kernel<cutlass_80_tensorop_s1688gemm_128x128_16x4_nn_align4>(P::Params)
_ZN7cutlass6KernelINS_4conv4GemmINS1_9TileShapeILi64ELin2EEEEEEEvNT_6ParamsE
ncclDevKernel_AllReduce_Sum_f32_RING_LL(Storage<4096ul>)
triton_poi_fused_\u884c\u5217_12
"""

DRM_FILES = [
    "drm-client-id:\t3\ndrm-pdev:\t0000:03:00.0\npasid:\t9\ndrm-memory-vram:\t12 KiB\n"
    "drm-resident-vram0:\t2 MiB\ndrm-engine-gfx:\t5 ns\ndrm-cycles-ccs:\t4\n"
    "drm-total-cycles-ccs:\t9\ndrm-engine-capacity-ccs:\t4\n",
    "DRIVER=amdgpu\nPCI_ID=1002:73BF\nPCI_SLOT_NAME=0000:0a:00.0\n"
    "simd_count 80\nlocation_id 2561\ndomain 0\ndrm_render_minor 129\n",
    "0: 2.5GT/s, x1 81Mhz\n1: 8.0GT/s, x8 619Mhz *\nS: 19Mhz *\n",
    "ue: 1\nce: 2\nde: 3\n0x00000001 : 0x00001000 : P\n",
    "73BF,\tC0,\tAMD Radeon RX 6900 XT\n1002  AMD\n\t73bf  Navi 21 [Radeon RX 6800]\n",
]
GPU_METRICS = [
    bytes([120, 0, 1, 3, *range(116)]),
    bytes([128, 6, 1, 6]).ljust(1664, b"\1"),
    bytes([24, 0, 1, 9, 1, 0, 0, 0]) + (1 | 7 << 10 | 6 << 20).to_bytes(8, "little") + b"12345678",
]


def demo_line(*options: str) -> str:
    command = [str(ROOT / "build/warptop"), "stream", "--demo", "-c1", *options]
    return subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout


def streamed() -> list[str]:
    line = demo_line("--tree", "-g2")
    hung = json.loads(demo_line("--stacks", "-g6,7", "-uines"))
    absent = {"peer_pid": hung["processes"][0]["pid"], "rank": 2, "pid": 9, "signal": 9}
    one_short = hung | {"absent_ranks": [absent], "findings": []}
    starved = demo_line("--stacks", "-g5")
    snapshot = json.loads(line)
    snapshot["gpus"][0]["mig"] = [{"gpu": 2, "index": 0, "uuid": 'M\u00e9\U0001f642"'}]
    snapshot["processes"][0] |= {"cluster_step": "a:1", "local_rank": 9}
    return [line.strip(), starved.strip(), *map(json.dumps, (snapshot, hung, one_short))]


def seeds() -> dict[str, tuple[int, list[bytes]]]:
    """For each target, how many inputs its short run tries, and those that it starts from."""
    packed = (ROOT / "tests/fixtures/recording-v1.jsonl.gz").read_bytes()
    plain = b"\n".join(gzip.decompress(packed).splitlines()[:16]) + b"\n"
    logs = [DMON, QUERY, QUERY.replace(", ", ";").replace("\n", "\r\n"), TABLE]
    logs += [path.read_text() for path in sorted((ROOT / "tests/fixtures/logs").iterdir())]
    logs += ["".join(f"{host}: {line}" for line in QUERY.splitlines(True) for host in "ab")]
    summary = {
        "schema": 1,
        "seconds": 2,
        "samples": 3,
        "gpus": [{"name": "H100"}],
        "findings": [{"kind": "hang", "message": "m"}],
        "phases": {"a": {"seconds": 1}},
        "kernels": [{"name": "k", "seconds": 1, "count": 2}],
        "timeline": [{"seconds": 0, "sm_percent": 5, "gpu_memory_bytes": 9}],
    }
    processes = [
        f"{STAT}0::/{path}\n\0{env.replace(' ', chr(0))}\0"
        for path, env in zip(CGROUPS, ENVIRONMENTS)
    ]
    hosts = [
        "n[01-03,7]x[1-2],me@a:4,ssh://[::1]:22,http://b:1/metrics",
        "a slots = 4 user=x # c\r\nNodeName=n[1-2]\nb 4 q@b x\n",
        "[g]\nn[1:2]:22 ansible_host=a\n[g:vars]\nansible_port=1\n[h:children]\ng\n^n1\n",
        "host,user,port\na,me,2\n/* c */ ::1 b \\\nNodeName=n[1-2] NodeAddr=a[1-2]\n",
        "localhost:80",
    ]
    devices = [
        "0,1, 2x",
        "GPU-de300001,MIG-77a0",
        "MIG-GPU-de300000/1/0",
        "0-3,18:00.0",
        "1.5GiB",
        "slurm:8812,41822",
        "2026-12-25T14:05:00.5+01:00",
        "yesterday 22:00",
        "phases.a.b.seconds >= +10%",
    ]

    def encoded(texts: list[str]) -> list[bytes]:
        return [text.encode() for text in texts]

    return {
        "files": (
            4000,
            [packed, plain, QUERY.encode("utf-16"), *encoded([*logs, json.dumps(summary)])],
        ),
        "stream": (6000, encoded(streamed())),
        "proc": (10000, encoded([MACHINE, *processes])),
        "hosts": (10000, encoded(hosts)),
        "devices": (20000, encoded(devices)),
        "drm": (30000, [*encoded(DRM_FILES), *GPU_METRICS]),
        "trace": (2000, [trace_files.contents(), trace_files.contents(fault=4, detail=b"x")]),
        "names": (5000, encoded([KERNEL_NAMES])),
        "python": (10000, python_seeds.processes()),
    }


def fuzz(name: str, runs: int, inputs: list[bytes]) -> bool:
    corpus = WORK / name
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for number, contents in enumerate(inputs):
        (corpus / f"seed{number}").write_bytes(contents)
    length = [f"-max_total_time={sys.argv[1]}"] if sys.argv[1:] else ["-seed=1", f"-runs={runs}"]
    command = [
        str(WORK.parent / f"tests/fuzz/fuzz_{name}"),
        *length,
        "-timeout=60",
        f"-artifact_prefix={name}-",
        name,
    ]
    done = subprocess.run(command, cwd=WORK, capture_output=True, text=True, errors="replace")
    lines = done.stderr.splitlines()
    print(f"{name}: " + "\n".join(lines[-60:] if done.returncode else lines[-1:]), flush=True)
    return done.returncode == 0


def main() -> int:
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(fuzz, name, *plan) for name, plan in seeds().items()]
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
