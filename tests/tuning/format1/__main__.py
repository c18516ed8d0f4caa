from tests.tuning.format1 import FOLDER, SWEEPS, run

for name in SWEEPS:
    if not (FOLDER / name).exists():
        run(name, FOLDER / name)
