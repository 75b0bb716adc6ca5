"""A light launcher and its ranks, which wait at one of two lines until their stdin closes."""

import json
import os
import subprocess
import sys
import time


def exchange():
    time.sleep(600)  # mark: exchange


def load():
    sys.stdin.read()  # mark: load


def launch(size, first, count):
    ranks = []
    for local in range(count):
        env = {"RANK": first + local, "LOCAL_RANK": local, "WORLD_SIZE": size}
        env |= {"LOCAL_WORLD_SIZE": count, "MASTER_ADDR": "head", "MASTER_PORT": 29500}
        env = os.environ | {name: str(value) for name, value in env.items()}
        ranks.append(subprocess.Popen([sys.executable, __file__], env=env, stdout=subprocess.PIPE))
    for rank in ranks:
        rank.stdout.readline()
    print(json.dumps([rank.pid for rank in ranks]), flush=True)
    for _ in ranks:
        os.wait()


if len(sys.argv) > 1:
    launch(*map(int, sys.argv[1:]))
else:
    print(flush=True)
    load() if os.environ["RANK"] == os.environ["CULPRIT"] else exchange()
