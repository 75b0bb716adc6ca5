"""Tracks a training loop, with named phases and a recording: python track.py"""

import time

import warptop


def work(seconds: float) -> None:
    time.sleep(seconds)  # your kernels go here


with warptop.track(record="run.jsonl.gz", overwrite=True) as usage:
    for epoch in range(2):
        with usage.phase("train"):
            work(0.8)
        with usage.phase("evaluate"):
            work(0.3)
        print(epoch, usage.metrics())

print(usage.summary())
print("To watch it again: warptop replay run.jsonl.gz")
