"""GPU use beside the loss: python tensorboard_scalars.py && tensorboard --logdir runs"""

import time

from tensorboardX import SummaryWriter  # or from torch.utils.tensorboard

import warptop.tensorboard

with SummaryWriter("runs/example") as writer, warptop.tensorboard.Logger(writer) as gpu:
    for step in range(5):
        time.sleep(0.3)  # a training step goes here
        writer.add_scalar("loss", 1 / (step + 1), step)
        gpu.log(step)
