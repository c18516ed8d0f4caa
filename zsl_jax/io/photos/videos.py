"""Videos among photos, which are not read."""

from collections.abc import Iterable
from pathlib import Path

from zsl_jax.data.names import some
from zsl_jax.errors import warn

_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts"),
    *(".wmv", ".asf", ".flv", ".3gp", ".ogv", ".h264", ".tlv"),
)
_MEND = "Take frames from a video with `ffmpeg -i CLIP -vf fps=1 CLIP-%04d.jpg`."


def is_video(file: Path) -> bool:
    """Whether it has a video's suffix."""
    return file.suffix.lower() in _SUFFIXES


def video_fault(file: Path) -> str:
    """Why a video gives no sample, and what to do."""
    return f"{file}: is a video, and only photos are read. {_MEND}"


def warn_of_videos(files: Iterable[Path]) -> None:
    """Names the videos among these files, if there are any."""
    if names := [file.name for file in files if is_video(file)]:
        warn(f"Skipped {len(names)} videos, since only photos are read: {some(names)}. {_MEND}")
