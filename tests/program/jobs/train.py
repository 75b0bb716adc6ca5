"""A training script for torchrun, or to run alone. Each epoch behaves as real_jobs.py orders."""

import itertools
import os
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset

RANK = int(os.environ.get("RANK", 0))
SIZE = int(os.environ.get("WORLD_SIZE", 1))
FEATURES = 16
KERNEL_SOURCE = b'#include <regex>\nstd::regex kernel("a+b");'


class Order(NamedTuple):
    number: int
    behaviour: str
    culprit: int

    @property
    def gate(self):
        """A FIFO that gives nothing while the order lasts, and then an ordinary file."""
        return Path(f"gate.{self.number}")

    def lasts(self):
        return self.gate.is_fifo()

    def report(self, event):
        Path(f"{event}.{self.number}.{RANK}").touch()


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(20_000))


def wait_for_gpu(seconds=0.05):
    time.sleep(seconds)  # mark: gpu


class Samples(Dataset):
    def __getitem__(self, order):
        if order.behaviour == "blocked_loader" and order.culprit == RANK:
            order.gate.read_bytes()  # mark: read_sample
        elif order.behaviour == "busy_loader":
            compute(0.15)  # mark: decode_sample
        elif order.behaviour == "slow_storage":
            time.sleep(0.15)  # mark: fetch_sample
        return torch.randn(FEATURES)


class Trainer:
    def __init__(self):
        self.network = torch.nn.Linear(FEATURES, 1)
        self.optimizer = torch.optim.SGD(self.network.parameters(), lr=0.01)
        self.join(None)
        self.order = self.read_order()
        self.loader = DataLoader(
            Samples(), batch_size=4, sampler=self, num_workers=2, persistent_workers=True
        )

    def __iter__(self):
        """As the loader's sampler, it passes the order to the workers."""
        return itertools.repeat(self.order)

    def join(self, group):
        self.group, self.model = group, self.network
        if SIZE > 1:
            self.model = DistributedDataParallel(self.network, process_group=group)

    def read_order(self):
        text = Path("order").read_text() if RANK == 0 else ""
        message = torch.tensor(list(text.ljust(32).encode()), dtype=torch.uint8)
        if SIZE > 1:
            dist.broadcast(message, 0, self.group)  # mark: broadcast
        number, behaviour, culprit = bytes(message.tolist()).decode().split()
        return Order(int(number), behaviour, int(culprit))

    def train_step(self, batches):
        batch = next(batches)  # mark: next_batch
        if self.order.behaviour == "heavy":
            compute(0.1)  # mark: augment
        loss = self.model(batch).square().mean()
        self.optimizer.zero_grad()
        loss.backward()  # mark: backward
        self.optimizer.step()
        wait_for_gpu()

    def pipeline_step(self, batches):
        activations = next(batches)
        for _ in range(8):
            if RANK > 0:
                dist.recv(activations, RANK - 1)  # mark: recv
            wait_for_gpu(0.06 if self.order.culprit == RANK else 0.02)
            if RANK < SIZE - 1:
                dist.send(activations, RANK + 1)  # mark: send

    def sleep(self):
        while self.order.lasts():
            time.sleep(1)  # mark: sleep

    def wait_for_lock(self):
        lock = threading.Lock()
        lock.acquire()
        self.afterwards(lock.release)
        lock.acquire()  # mark: lock

    def loop(self):
        while self.order.lasts():
            compute(0.1)  # mark: loop

    def deadlock(self):
        """Even and odd ranks each begin with the collective that the others put second."""
        one, other = dist.new_group(), dist.new_group()
        if RANK % 2:
            rescuer = self.afterwards(lambda: dist.barrier(other))
            dist.all_reduce(torch.ones(1), group=one)  # mark: odd_collective
        else:
            rescuer = self.afterwards(lambda: dist.all_reduce(torch.ones(1), group=one))
            dist.barrier(other)  # mark: even_collective
        rescuer.join()
        dist.destroy_process_group(one)
        dist.destroy_process_group(other)

    def afterwards(self, rescue):
        gate = self.order.gate
        thread = threading.Thread(target=lambda: (gate.read_bytes(), rescue()))
        thread.start()
        return thread

    def save_checkpoint(self):
        shard = torch.zeros(1 << 20)
        while self.order.lasts():
            wait_for_gpu()
            torch.save(shard, "checkpoint.pt")  # mark: save
            self.order.report("stepped")

    @torch.no_grad()
    def validate(self, batches):
        while self.order.lasts():
            self.network(next(batches))
            wait_for_gpu()  # mark: validate
            self.order.report("stepped")

    def compile_kernels(self):
        command = ["g++", "-O2", "-S", "-xc++", "-", "-o", f"kernel{RANK}.s"]
        while self.order.lasts():
            subprocess.run(command, input=KERNEL_SOURCE, check=True)  # mark: compile

    def carry_on_without(self, leaver):
        group = dist.new_group([rank for rank in range(SIZE) if rank != leaver])
        dist.barrier()
        if leaver == RANK:
            dist.destroy_process_group()
            raise SystemExit(0)
        self.join(group)

    def before_epoch(self, batches):
        match self.order.behaviour, self.order.culprit == RANK:
            case "sleep", True:
                self.sleep()
            case "lock", True:
                self.wait_for_lock()
            case "loop", True:
                self.loop()
            case "deadlock", _:
                self.deadlock()
            case "compile", _:
                self.compile_kernels()
            case "finish_early", _:
                self.carry_on_without(self.order.culprit)
            case "checkpoint", _ if RANK == 0:
                self.save_checkpoint()  # mark: checkpoint
            case "validation", _ if RANK == 0:
                self.validate(batches)
        if self.order.behaviour in ("checkpoint", "validation") and SIZE > 1:
            dist.barrier(self.group)  # mark: barrier

    def train_epoch(self):
        order = self.order
        step = self.pipeline_step if order.behaviour == "pipeline" else self.train_step
        batches = iter(self.loader)
        order.report("began")
        self.before_epoch(batches)
        step(batches)
        order.report("stepped")
        while (latest := self.read_order()) == order:
            step(batches)
        self.order = latest


def main():
    Path(f"pid.{RANK}").write_text(str(os.getpid()))
    while Path(f"late.{RANK}").exists():
        Path(torch.__file__).read_bytes()
        time.sleep(0.02)  # mark: load_weights
    if SIZE > 1:
        dist.init_process_group("gloo")  # mark: init
    trainer = Trainer()
    while True:
        trainer.train_epoch()


if __name__ == "__main__":
    main()
