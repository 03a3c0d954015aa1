"""`assay_each`: many samples, each a folder of frames, in one table."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lowcount.core.display import Table
from lowcount.core.errors import InputError, MissingValueError
from lowcount.core.files import PathLike, reading
from lowcount.core.jsonable import NOT_IN_JSON
from lowcount.core.parallel import Progress
from lowcount.core.provenance import Provenance
from lowcount.core.sheets import Row, read_sheet
from lowcount.stats import Assay
from lowcount.stats.failures import failed_files
from lowcount.stats.result import results_table
from lowcount.tritium.activity import TritiumAssay
from lowcount.tritium.assaying import Assayer
from lowcount.tritium.frames import Frames, is_fits, list_frames
from lowcount.tritium.setup import Setup
from lowcount.tritium.survey import Survey

COLUMNS = {"folder": ("file", "file name", "frames", "path"), "blank": ("blank folder",), "ice": ("ice thickness",)}
DRAWN_SAMPLES = 2
"""So many samples keep what a report draws."""
_UM = {"um": 1.0, "": 1.0, "nm": 1e-3, "mm": 1e3}


@dataclass(frozen=True, repr=False)
class TritiumBatch(Assay):
    """One result for each sample, whose `source` is its folder."""

    samples: tuple[TritiumAssay, ...] = field(metadata=NOT_IN_JSON)

    def to_dict(self) -> dict[str, Any]:
        details = [sample.to_dict() for sample in self.samples]
        return super().to_dict() | {"samples": [{k: one[k] for k in ("conversions", "measurement")} for one in details]}

    def tables(self) -> Sequence[Table]:
        table = results_table([replace(result, nuclide=result.source) for result in self.results])
        return [Table("Tritium", ("Sample", *table.header[1:]), table.rows, table.notes), *self.failure_tables()]

    def _result_rows(self) -> list[dict[str, object]]:
        return [row for sample in self.samples for row in sample._result_rows()]


class _Sample(NamedTuple):
    folder: Path
    row: Row | None = None


def assay_each(
    samples: PathLike | Sequence[PathLike] = (),
    *,
    sheet: PathLike | None = None,
    blank: Frames | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> TritiumBatch:
    """`assay` for each of several samples. One that fails is listed in `failed`, and does not stop the others.

    Each of `samples` is a file or a folder of frames; a folder that holds only folders stands for those, apart from the
    blank. Or else a CSV `sheet` lists them, in the columns `folder`, `blank` and `ice (um)`; an empty cell leaves that
    to `blank` and the set-up. A blank is read once for all its samples. The `options` are those of `assay`.
    """
    assayer = Assayer.of(executor=executor, **options)
    shared = [] if blank is None else list_frames(blank, "blank")
    given = [Path(path) for path in ([samples] if isinstance(samples, str | Path) else samples)]  # type: ignore[union-attr]
    if bool(given) == (sheet is not None):
        raise MissingValueError("the samples are named twice, or not at all", "Give either their folders or a sheet")
    table = None if sheet is None else read_sheet(sheet, COLUMNS, ["folder"])
    if table:
        listed = [_Sample(row.path("folder"), row) for row in table.rows]
    else:
        blanks = {frame.resolve().parent for frame in shared if isinstance(frame, Path)}
        listed = [_Sample(folder) for path in given for folder in _opened(path, blanks)]

    @lru_cache(maxsize=2)
    def blank_survey(own: Path | None) -> Survey:
        return assayer.survey(list_frames(own, "blank") if own else shared)

    answers: list[TritiumAssay] = []
    errors: list[tuple[str, Exception]] = []
    for done, (folder, row) in enumerate(listed, 1):
        try:
            if row and not row.text("folder"):
                raise row.error("it names no folder", "Fill in the name, or delete the row")
            own = replace(assayer, setup=_with_ice(assayer.setup, row)) if row else assayer
            frames, of_blank = (
                list_frames(folder),
                blank_survey(row.path("blank") if row and row.text("blank") else None),
            )
            answers.append(own.assay(frames, own.survey(frames), of_blank, str(folder), len(answers) < DRAWN_SAMPLES))
        except InputError as error:
            errors.append((str(folder), error))
        if progress:
            progress(done, len(listed))

    failed = [*failed_files(errors, bool(answers)), *dict.fromkeys(one for answer in answers for one in answer.failed)]
    settings = {
        **answers[0].provenance.settings,
        "setup": assayer.setup,
        "unused_columns": table.unused if table else [],
    }
    record = Provenance.of([sheet], settings)
    inputs = {path: digest for answer in answers for path, digest in answer.provenance.inputs.items()}
    results = tuple(answer.results[0] for answer in answers)
    return TritiumBatch(
        results, replace(record, inputs={**inputs, **record.inputs}), tuple(answers), failed=tuple(failed)
    )


def _opened(path: Path, blanks: set[Path]) -> list[Path]:
    with reading(path):
        members = sorted(path.iterdir()) if path.is_dir() else []
    folders = [one for one in members if one.is_dir() and not one.name.startswith(".") and one.resolve() not in blanks]
    return folders if folders and not any(map(is_fits, members)) else [path]


def _with_ice(setup: Setup, row: Row) -> Setup:
    if (ice_um := row.quantity("ice", _UM)) is None:
        return setup
    try:
        sample = type(setup.sample).from_table({**setup.sample.model_dump(), "ice_um": ice_um})
    except InputError as error:
        raise row.error(error.cause, "Correct the ice's thickness") from error
    return setup.model_copy(update={"sample": sample})
