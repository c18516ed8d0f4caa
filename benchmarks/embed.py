"""Embedding photos with DINOv2-small, against release 1 and a plain transformers loop."""

import contextlib
import functools
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.measure import Measurement, isolated, real_path
from benchmarks.releases import both_releases
from zsl_jax.data import embed_files, find_photos

_NAME, _PHOTOS = "facebook/dinov2-small", 128
_RECORD = f"{_NAME}#v1-328a12d7f37f61ba"  # With the centre crop, which the others use too.
_LOOPS = (1, 1), (8, 0), (8, 1), (32, 1), (32, 2)  # The batch's size, and the loader's workers.
_Timed = tuple[np.ndarray, float, float]  # Features, seconds and CPU seconds.


def run() -> list[Measurement]:
    """Loading the backbone is not timed."""
    files = find_photos(real_path("cub-photos"))[:_PHOTOS]
    with both_releases() as releases:
        alone = {each.name: each.call(_ours, files)[0] for each in releases}
        with _busy_process():
            beside = {each.name: each.call(_ours, files)[0] for each in releases}
    loops = {loop: isolated(_plain, files, *loop)[0] for loop in _LOOPS}
    size, workers = min(loops, key=lambda loop: loops[loop][1])
    alone[f"transformers, batches of {size}, {workers} workers"] = loops[size, workers]
    ours, measurements = alone["zsl_jax"][0], []
    for name, (features, seconds, _) in alone.items():
        quality = f"features within {np.abs(features - ours).max():.0e} of ours"
        measurements.append(Measurement(f"{len(files)} photos", name, seconds, quality))
    for name, (_, seconds, cpu) in beside.items():
        quality = f"{cpu / alone[name][2]:.2f} times its CPU time alone"
        measurements.append(Measurement("The same, beside a busy process", name, seconds, quality))
    return measurements


def _ours(files: list[Path]) -> _Timed:
    # The class is internal, and release 1 has it in another module.
    backbone = sys.modules[embed_files.__module__].Backbone(_RECORD)
    return _timed(lambda some: embed_files(some, backbone, progress=False).features, files)


def _plain(files: list[Path], size: int, workers: int) -> _Timed:
    import torch
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(_NAME, backend="pil")
    network = transformers.AutoModel.from_pretrained(_NAME).eval()

    def loop(some: Any) -> np.ndarray:
        loader = torch.utils.data.DataLoader(
            some,
            size,
            num_workers=workers,
            collate_fn=functools.partial(_pixels, processor),
            multiprocessing_context="fork" if workers else None,
        )
        with torch.inference_mode():
            return torch.cat([network(pixels).pooler_output for pixels in loader]).numpy()

    return _timed(loop, files)


def _pixels(processor: Any, files: list[Path]) -> Any:
    images = [Image.open(file).convert("RGB") for file in files]
    return processor(images=images, return_tensors="pt").pixel_values


def _timed(embed: Callable[[list[Path]], np.ndarray], files: list[Path]) -> _Timed:
    embed(files[:4])
    start, cpu = time.perf_counter(), time.process_time()
    return embed(files), time.perf_counter() - start, time.process_time() - cpu


@contextlib.contextmanager
def _busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()
