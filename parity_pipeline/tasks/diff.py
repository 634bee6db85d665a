"""The gate on two recorded target histories."""

from datetime import date
from pathlib import Path

import pandas as pd

from parity_pipeline.engines.recording.reading import Recording, read_recording
from parity_pipeline.engines.replay import replay, shared_timeline
from parity_pipeline.errors import InputError
from parity_pipeline.gate.checks import judge
from parity_pipeline.gate.window import find_window
from parity_pipeline.io import limits
from parity_pipeline.io.files import read_file
from parity_pipeline.io.tables.sheet import frame_digest
from parity_pipeline.livefolio.explain.story import Narrator
from parity_pipeline.report.pair_result import add_episodes, summarise
from parity_pipeline.report.result import Report
from parity_pipeline.settings import Settings

_EPISODES_TOLD = 20


def diff_recordings(old: Path | pd.DataFrame, new: Path | pd.DataFrame, settings: Settings) -> Report:
    hashes: dict[str, str] = {}
    recordings = [_read(old, "old", hashes), _read(new, "new", hashes)]
    timeline = shared_timeline(recordings)
    in_range = timeline.between(settings.start or date.min, settings.end or date.max)
    if not in_range:
        raise InputError(f"the range holds none of the recorded dates, {timeline[0]} to {timeline[-1]}")
    before, after = (replay(one, timeline, in_range, to_the_end=settings.end is not None) for one in recordings)
    judgement = judge(before, after, find_window(before, after, in_range), settings.tolerance)
    checked = summarise("diff", "diff", timeline, before, after, judgement)
    checked.result.about = " against ".join(Path(one.path).name for one in recordings)
    add_episodes(checked, Narrator(before, after, judgement, timeline, ("old", "new")), _EPISODES_TOLD)
    return Report([checked], settings, recordings=hashes)


def _read(source: Path | pd.DataFrame, side: str, hashes: dict[str, str]) -> Recording:
    if isinstance(source, pd.DataFrame):
        label = f"the {side} DataFrame"
        hashes[label] = frame_digest(source)
        return read_recording(source, label)
    file = read_file(source, limits.TABLE_BYTES)
    hashes[file.path] = file.sha256
    return read_recording(file)
