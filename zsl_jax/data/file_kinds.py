"""Telling what a file is by its suffix, so that one which is not read can be named."""

import mimetypes
from pathlib import Path

TABLES = (".csv", ".tsv", ".xlsx", ".txt")
READINGS = (*TABLES, ".dat", ".tab", ".prn", ".log", ".asc")  # Loggers' own names for text.
MATRICES = (".npy", ".npz", ".h5", ".hdf5", ".safetensors")
JPEG = (".jpg", ".jpeg", ".jpe", ".jfif")
HEIC = (".heic", ".heif", ".hif")
RAW = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".orf", ".rw2", ".raf"),
    *(".pef", ".srw", ".rwl", ".3fr", ".iiq"),
)
PHOTOS = (
    *(*JPEG, *HEIC, *RAW, ".png", ".webp", ".tif", ".tiff", ".bmp", ".gif", ".avif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".mpo"),
)

_AS_TABLE = "which is not read. Save the table as .xlsx or .csv."
_AS_ARRAY = "Save the features with numpy.save."
_AS_PHOTO = "which is not read. Export it as a PNG or a JPEG."
_KINDS = {
    READINGS: "a table. Give it alone, or in a folder of tables.",
    (*MATRICES, ".mat"): "a file of arrays. Give it alone.",
    (".zsl",): "a model, and holds no samples.",
    (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"): f"a workbook in a format {_AS_TABLE}",
    (".parquet", ".pq"): f"a Parquet file, {_AS_TABLE}",
    (".feather", ".arrow", ".ipc"): f"an Arrow file, {_AS_TABLE}",
    (".json", ".jsonl", ".ndjson"): f"a JSON file, {_AS_TABLE} A detector's file is for --boxes.",
    (".db", ".sqlite", ".sqlite3", ".duckdb", ".mdb", ".accdb"): f"a database, {_AS_TABLE}",
    (".rds", ".rdata", ".rda", ".sav", ".dta", ".sas7bdat", ".arff"): (
        f"a statistics program's file, {_AS_TABLE}"
    ),
    (".tdms", ".mf4", ".mdf", ".nc", ".lvm"): f"a recorder's own file, {_AS_TABLE}",
    (".pkl", ".pickle", ".joblib"): f"a pickle, which could run code and is not read. {_AS_ARRAY}",
    (
        ".pt",
        ".pth",
        ".ckpt",
    ): f"PyTorch's pickle, which could run code and is not read. {_AS_ARRAY}",
    (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"): (
        "an archive. Unpack it first."
    ),
    (".wav", ".flac", ".mp3", ".ogg", ".m4a"): (
        "a sound file, which is not read. Give features that an audio model made of it."
    ),
    (".pdf",): f"a PDF document, {_AS_PHOTO}",
    (".dcm", ".nii", ".svs", ".czi", ".fits"): f"an instrument's picture, {_AS_PHOTO}",
    (".svg", ".psd", ".jxl", ".jp2", ".exr"): f"a picture in a format {_AS_PHOTO}",
}


def what_else(path: Path) -> str | None:
    """What a file is and what to do with it, if its suffix says that it is no photo or video."""
    suffix = path.suffix.lower()
    if kind := next((kind for suffixes, kind in _KINDS.items() if suffix in suffixes), None):
        return f"{path}: is {kind}"
    kind = mimetypes.guess_type(path)[0] or "image/"
    if suffix in PHOTOS or kind.startswith(("image/", "video/", "application/octet-stream")):
        return None
    return f"{path}: is a file of the type {kind}, which is not read."
