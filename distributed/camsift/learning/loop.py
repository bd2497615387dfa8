"""What all training loops share: seeding, the device, data parallelism and resuming."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor, nn

from camsift.deadline import check_time

Curves = dict[str, list[tuple[int, float]]]
"""Each figure's (step, value) points."""
Model = TypeVar("Model", bound=nn.Module)

RECORD_EVERY = 20


def best_device() -> torch.device:
    return (
        torch.device("cuda", torch.cuda.current_device())
        if torch.cuda.is_available()
        else torch.device("cpu")
    )


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16, where the hardware has it. Elsewhere it would be slower than float32."""
    is_native = (
        torch.cuda.is_bf16_supported(including_emulation=False)
        if device.type == "cuda"
        else torch.cpu.get_capabilities().get("avx512_bf16", False)
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)


def weights_of(model: nn.Module) -> dict[str, np.ndarray]:
    return {
        name: value.detach().cpu().contiguous().numpy().copy() for name, value in model.state_dict().items()
    }


def with_weights[Model: nn.Module](model: Model, weights: Mapping[str, np.ndarray]) -> Model:
    model.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})
    return model.to(best_device()).eval()


@dataclass
class Session:
    """One rank's view of a training job. Every rank holds all the data and draws the same batches."""

    seed: int
    save: Callable[[str, bytes], None] = lambda name, state: None
    load: Callable[[str], bytes | None] = lambda name: None
    checkpoint_s: float = 30.0
    device: torch.device = field(default_factory=best_device)
    random: np.random.Generator = field(init=False)
    """Seeded anew for each step, so that a resumed job draws what an unbroken one would."""

    def __post_init__(self) -> None:
        self.rank, self.world = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)

    def build(self, make: Callable[[], Model]) -> Model:
        torch.manual_seed(self.seed)
        return make().to(self.device)

    def parallel(self, model: nn.Module) -> nn.Module:
        return nn.parallel.DistributedDataParallel(model) if self.world > 1 else model

    def share(self, batch: np.ndarray) -> np.ndarray:
        """This rank's part of a batch. Parts are equal, so no rank waits for ever on another."""
        return batch[: len(batch) // self.world * self.world][self.rank :: self.world]

    def gather(self, values: Tensor) -> Tensor:
        if self.world == 1:
            return values
        parts = [torch.empty_like(values) for _ in range(self.world)]
        dist.all_gather(parts, values.contiguous())
        return torch.cat(parts)

    def steps(
        self,
        name: str,
        count: int,
        model: nn.Module,
        optimizer: torch.optim.Optimizer,
        curves: Curves,
        decay_share: float = 1 / 3,
    ) -> Iterator[int]:
        """Yield the steps still to do. The caller's body runs `backward`; the optimiser's step follows it."""
        first, rates = 0, [group["lr"] for group in optimizer.param_groups]
        if state := self.load(name):
            first = _restore(state, model, optimizer, curves)
        saved_at = time.monotonic()
        model.train()
        for step in range(first, count):
            check_time()
            self.random = np.random.default_rng([self.seed, step, *name.encode()])
            torch.manual_seed(int(self.random.integers(2**31)) + self.rank)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * min(1.0, (1 - step / count) / max(decay_share, 1e-9))
            optimizer.zero_grad()
            yield step
            optimizer.step()
            if self.rank == 0 and time.monotonic() - saved_at >= self.checkpoint_s:
                self.save(name, _state(step + 1, model, optimizer, curves))
                saved_at = time.monotonic()

    @staticmethod
    def record(curves: Curves, step: int, figures: Mapping[str, Tensor]) -> None:
        if step % RECORD_EVERY == 0:
            for name, value in figures.items():
                curves.setdefault(name, []).append((step, float(value.detach())))


def _state(step: int, model: nn.Module, optimizer: torch.optim.Optimizer, curves: Curves) -> bytes:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, entries in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": value for name, value in entries.items()}
    tensors["progress"] = torch.frombuffer(bytearray(json.dumps([step, curves]).encode()), dtype=torch.uint8)
    return safetensors.torch.save({name: value.cpu().contiguous() for name, value in tensors.items()})


def _restore(state: bytes, model: nn.Module, optimizer: torch.optim.Optimizer, curves: Curves) -> int:
    tensors = safetensors.torch.load(state)
    model.load_state_dict({name: tensors[f"model/{name}"] for name in model.state_dict()})
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    entries: dict[int, dict[str, Tensor]] = {}
    for path, value in tensors.items():
        if path.startswith("optimizer/"):
            _, index, name = path.split("/")
            # Fused optimisers need their state in the memory layout of its parameter.
            parameter = parameters[int(index)]
            entries.setdefault(int(index), {})[name] = (
                torch.empty_like(parameter).copy_(value) if value.ndim else value
            )
    optimizer.load_state_dict(optimizer.state_dict() | {"state": entries})
    step, recorded = json.loads(tensors["progress"].numpy().tobytes())
    curves.update({name: [tuple(point) for point in points] for name, points in recorded.items()})
    return int(step)
