"""Model-written and model-labelled pairs: a strategy from styles/, and another style of it with a mistake put in."""

import importlib.util
from dataclasses import dataclass
from pathlib import Path

STYLES = Path(__file__).parent / "styles"


@dataclass(frozen=True)
class Case:
    file: str
    old: str
    new: str
    edits: dict[str, str]  # to the new side's copy of the file
    cause: str | None
    words: str = ""  # a pattern that the finding must match

    def functions(self, folder):
        source = edited = (STYLES / f"{self.file}.py").read_text()
        for before, after in self.edits.items():
            assert before in edited, before
            edited = edited.replace(before, after)
        return load(folder / "old.py", source, self.old), load(folder / "new.py", edited, self.new)


def load(path, source, name):
    path.write_text(source)
    spec = importlib.util.spec_from_loader(path.stem, loader=None)
    module = importlib.util.module_from_spec(spec)
    exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    return getattr(module, name)


MEAN = "rolling(150).mean()"
CASES = {
    "chain-period": Case("trend", "plain", "chain", {"(150)": "(140)"}, "feature", "150-bar.*140-bar"),
    "chain-ema": Case("trend", "wide", "chain", {MEAN: "ewm(span=150).mean()"}, "feature", "EMA.*adjust=True"),
    "chain-operator": Case("trend", "plain", "chain", {".gt(": ".lt("}, "rules"),
    "chain-centred": Case("trend", "plain", "chain", {"(150)": "(150, center=True)"}, "look_ahead", "new side"),
    "wide-median": Case("trend", "chain", "wide", {MEAN: "rolling(150).median()"}, "feature", r'df\["ma"\]'),
    "wide-threshold": Case("trend", "plain", "wide", {"gap > 0.0": "gap > 0.01"}, "rules"),
    "wide-hurdle": Case("trend", "wide", "wide", {'df["ma"] - 1': 'df["ma"] - 1\n    df["gap"] -= 0.02'}, "rules"),
    "count-extra": Case("trend", "plain", "counting", {"] > mean": "] > mean and closes[i] > closes[i - 1]"}, "rules"),
    "own-risk": Case("sizing", "own_risk", "own_risk", {"(60) > 0": "(60) > 0.02"}, None),
    "wide-shifted": Case("trend", "plain", "wide", {MEAN: MEAN + ".shift(1)"}, "feature", "1 bar earlier"),
    "table-symbol": Case("trend", "table", "table", {'signal = "SPY"': 'signal = "QQQ"'}, "feature", "SPY.*QQQ"),
    "stream-period": Case("trend", "plain", "streaming", {"int = 150": "int = 139"}, "feature", "self.level.*139"),
    "stream-band": Case("trend", "wide", "streaming", {"> self.level": "> self.level * 1.01"}, "rules"),
    "count-divisor": Case("trend", "plain", "counting", {"total / 150": "total / 149"}, "feature", "`mean`"),
    "count-offset": Case("trend", "chain", "counting", {"closes[i] > mean": "closes[i] > mean + 1"}, "rules"),
    "tidy-period": Case("rotation", "plain", "tidy", {'"].pct_change(126)': '"].pct_change(120)'}, "feature", "120"),
    "tidy-order": Case("rotation", "objects", "tidy", {"rank(ascending=False)": "rank()"}, "rules"),
    "object-off-by-one": Case("rotation", "plain", "objects", {"-self.bars - 1": "-self.bars"}, "feature", "125"),
    "object-skip": Case("rotation", "arrays", "objects", {"iloc[-1] /": "iloc[-22] /"}, "feature", "21 bars earlier"),
    "object-slots": Case("rotation", "plain", "objects", {"126, 3": "126, 2"}, "rules"),
    "ratio-ranked": Case("rotation", "plain", "objects", {"126, 3": "126, 2", "1] - 1": "1] * 100"}, "rules"),
    "array-cutoff": Case("rotation", "arrays", "arrays", {"[:, -3]": "[:, -2]"}, "rules"),
    "array-points": Case("rotation", "tidy", "arrays", {"/ closes[:-126] - 1": "- closes[:-126]"}, "feature", "change"),
    "array-columns": Case(
        "rotation", "plain", "arrays", {"126:": "100:", "-126]": "-100]"}, "feature", "126 bars.*100 bars"
    ),
    "array-future": Case("rotation", "plain", "arrays", {"index[126:]": "index[:-126]"}, "look_ahead", "new side"),
    "blend-month": Case("rotation", "monthly", "monthly", {"change(12)": "change(11)"}, "feature", "11 months"),
    "blend-no-risk": Case("rotation", "monthly", "monthly", {"(blend / risk)": "(blend)"}, "feature", "`score`"),
    "blend-top": Case("rotation", "monthly", "monthly", {"<= 2) / 2": "<= 3) / 3"}, "rules"),
    "scalar-ddof": Case("sizing", "plain", "scalars", {"/ 39": "/ 40"}, "feature", "sample.*`sigma`.*population"),
    "scalar-log": Case(
        "sizing", "plain", "scalars", {"close / previous - 1": "math.log(close / previous)"}, "feature", "log"
    ),
    "scalar-cap": Case("sizing", "plain", "scalars", {"min(size, 1.0)": "min(size, 0.8)"}, "rules"),
    "target": Case("sizing", "scalars", "plain", {"0.12 / vol": "0.15 / vol"}, "rules"),
    "variance": Case("sizing", "scalars", "plain", {"std() * np.sqrt(252)": "var() * 252"}, "feature", "variance"),
    "half-life": Case("sizing", "inverse", "inverse", {"halflife=15": "span=15"}, "feature", "`risk`"),
    "floor": Case("sizing", "inverse", "inverse", {"lower=0.004": "lower=0.006"}, "rules"),
    "covariance": Case("sizing", "least_variance", "least_variance", {"i - 59": "i - 89"}, "feature", "covariance"),
    "rsi-period": Case("timing", "rsi", "rsi_by_rows", {") / 10": ") / 12"}, "feature", r"RSI\(10\).*RSI\(12\)"),
    "rsi-fraction": Case("timing", "rsi", "rsi_by_rows", {"> 0.6": "> 0.55"}, "rules"),
    "macd-trigger": Case("timing", "macd", "macd", {"ewm(span=9, adjust=False)": "rolling(9)"}, "feature", "`trigger`"),
    "macd-zero": Case("timing", "macd", "macd", {"line > trigger": "line > 0"}, "rules"),
    "slope-window": Case("timing", "slope", "slope", {"rolling(12)": "rolling(10)"}, "feature", "`tilt`"),
    "slope-threshold": Case("timing", "slope", "slope", {"tilt > 0": "tilt > 0.02"}, "rules"),
    "channel-low": Case("timing", "channel", "channel", {"(20).min": "(25).min"}, "feature", "low.*20 bars.*25 bars"),
    "band-width": Case("timing", "bands", "bands", {"2.0 *": "2.5 *"}, "feature", "`lower`"),
    "band-exit": Case("timing", "bands", "bands", {"close > middle": "close > lower"}, "rules"),
    "stop": Case("timing", "trailing_stop", "trailing_stop", {"0.92": "0.95"}, "rules"),
    "stop-average": Case("timing", "trailing_stop", "trailing_stop", {"(50)": "(60)"}, "feature", "60-bar"),
    "or-for-and": Case("timing", "filtered", "filtered", {") & (": ") | ("}, "rules"),
    "no-filter": Case(
        "timing", "filtered", "filtered", {" & (vol < 0.011)": "", "    vol = c": "    # c"}, "rules", "old side also"
    ),
    "quantile": Case("timing", "filtered", "filtered", {"0.011": "vol.quantile(0.7)"}, "look_ahead", "new side"),
}
