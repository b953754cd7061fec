"""Records one real torch.profiler run on a GPU, healthy or with one fault. Needs torch.

python -m benchmarks.studies.record_gpu_run cnn|transformer|mlp FILE [FAULT]
"""

import sys
import time

import torch
from torch import nn
from torch.profiler import ProfilerActivity, profile, schedule
from torch.utils.data import DataLoader, Dataset

STEPS = 5


def job(name: str) -> tuple[nn.Module, tuple[int, ...], dict[str, bool]]:
    """The model, the shape of a batch and the profiler's options. Only the MLP is bound by its launches."""
    if name == "cnn":
        blocks = [(nn.Conv2d(128, 128, 3, padding=1), nn.BatchNorm2d(128), nn.ReLU()) for _ in range(4)]
        model = nn.Sequential(*(layer for block in blocks for layer in block))
        return model, (256, 128, 56, 56), {"with_stack": True, "record_shapes": True, "profile_memory": True}
    if name == "transformer":
        layers = [nn.TransformerEncoderLayer(2048, 16, 8192, batch_first=True) for _ in range(2)]
        return nn.Sequential(*layers), (32, 512, 2048), {"record_shapes": True}
    return (
        nn.Sequential(*(layer for _ in range(4) for layer in (nn.Linear(256, 256), nn.ReLU()))),
        (256, 256),
        {},
    )


class SlowSamples(Dataset):
    def __getitem__(self, index: int) -> int:
        time.sleep(0.05)
        return index


def main(name: str, path: str, fault: str = "") -> None:
    model, (batch, *sample), options = job(name)
    model.cuda()
    inputs = torch.randn(batch + batch // 8 * (fault == "larger_batch"), *sample, device="cuda")
    on_host = (
        inputs.cpu() if fault == "pageable" else inputs.cpu().pin_memory() if fault == "pinned" else None
    )
    loader = iter(DataLoader(SlowSamples(), sampler=range(100)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    torch.backends.cudnn.allow_tf32 = False

    def step() -> None:
        if fault == "loader":
            next(loader)
        if fault == "pause":
            time.sleep(0.05)
        rows = inputs if on_host is None else on_host.to("cuda", non_blocking=True)
        with torch.autocast("cuda", torch.bfloat16, enabled=fault != "fp32"):
            for layer in model:
                rows = layer(rows)
                if fault == "extra_copy":
                    rows = rows.clone()
        loss = rows.square().mean()
        loss.backward()
        if fault == "item":
            for parameter in model.parameters():
                parameter.grad.norm().item()
        if fault == "tiny_kernels":
            for _ in range(5000):
                loss = loss.detach() + 1
        if fault == "one_block":
            inputs.view(-1)[: 2**24].softmax(0)
        optimizer.step()
        optimizer.zero_grad()
        if fault == "empty_cache":
            torch.cuda.empty_cache()

    for _ in range(5):
        step()
    torch.cuda.synchronize()
    plan = schedule(wait=0, warmup=2, active=STEPS, repeat=1)
    with profile(
        activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], schedule=plan, **options
    ) as profiler:
        for _ in range(2 + STEPS):
            step()
            profiler.step()
    profiler.export_chrome_trace(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
