"""Trains a small transformer: torch_loop.py probe|plain|profiled|later STEPS

It prints a line of JSON, with the median seconds of a step and whatever torch.profiler saw. It is
run as a script, by a Python that may not be the kit's.
"""

import json
import statistics
import sys
import time
from typing import Any, Callable, Dict

try:
    import torch  # type: ignore[import-not-found]
except ImportError:
    sys.exit(3)

WIDTH, HEADS, LAYERS, BATCH, LENGTH = 768, 12, 6, 16, 512


def make_step() -> Callable[[], float]:
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(WIDTH, HEADS, 4 * WIDTH, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, LAYERS).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    batch = torch.randn(BATCH, LENGTH, WIDTH).cuda()

    def step() -> float:
        began = time.perf_counter()
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.float16):
            loss = model(batch).float().square().mean()
        loss.backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - began

    return step


def train(step: Callable[[], float], count: int) -> Dict[str, float]:
    return {"seconds": statistics.median(step() for _ in range(count))}


def profile(work: Callable[[], Any]) -> Dict[str, float]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        work()
    lengths = [
        event.time_range.elapsed_us()
        for event in profiler.events()
        if event.device_type == torch.autograd.DeviceType.CUDA
        and not event.name.startswith(("Memcpy", "Memset"))
        and not getattr(event, "is_user_annotation", False)
    ]
    return {"count": len(lengths), "kernel_seconds": sum(lengths) / 1e6}


def main(mode: str, count: int) -> None:
    if not torch.cuda.is_available():
        sys.exit(4)
    if mode == "plain":
        print(json.dumps(train(make_step(), count)))
    elif mode == "profiled":
        print(json.dumps(profile(lambda: train(make_step(), count))))
    elif mode == "later":
        step = make_step()
        train(step, count)
        seen = profile(lambda: train(step, count))
        train(step, count)
        print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
