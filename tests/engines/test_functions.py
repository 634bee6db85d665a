"""Users' functions, by name in a worker and as callables in this process."""

import functools
import hashlib
import os
import pickle
import py_compile
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from parity_pipeline.engines.function import pool
from parity_pipeline.engines.function.interface import ProgramError
from parity_pipeline.engines.function.local import LocalFunction
from parity_pipeline.engines.function.named import function_named, is_function_name
from parity_pipeline.engines.function.worker.loading import run_file
from parity_pipeline.errors import InputError

CLOSES = pd.DataFrame({"QQQ": [1.0, 1.0], "SPY": [1.0, np.nan]}, pd.to_datetime(["2024-03-04", "2024-03-05"]))
# It runs the code that it is sent, so that one worker serves many tests.
OBEDIENT = """
import ctypes, os, sys, time

def weights(prices):
    scope = {"prices": prices, "result": prices}
    exec(prices.attrs["notes"][0], globals(), scope)
    return scope["result"]
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(dedent(text))
    return Path(path)


def first_weight(name, **options):
    return function_named(name, Path(), **options).call(CLOSES).iloc[0, 0]


def told(code):
    prices = CLOSES.copy()
    prices.attrs["notes"] = [code]
    return prices


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write(tmp_path_factory.mktemp("functions") / "obedient.py", OBEDIENT).parent


@pytest.fixture
def named(folder):
    return function_named("obedient.py:weights", folder)


@pytest.fixture(params=["named", "local"])
def function(request, named, folder):
    if request.param == "named":
        return named
    return LocalFunction(run_file(str(folder / "obedient.py"), "obedient").weights)


def pid(function, first=""):
    return function.call(told(f"{first}\nresult = prices.assign(QQQ=os.getpid())")).iloc[0, 0]


def test_it_gets_its_own_copy_of_the_prices(function):
    prices = told("prices.iloc[:] = 0; prices.index.name = 'changed'")
    assert not function.call(prices).any(axis=None)
    pd.testing.assert_frame_equal(prices, CLOSES)
    pd.testing.assert_frame_equal(function.call(told("pass")), CLOSES)


def test_an_exception_shows_the_users_frames_and_none_of_ours(function):
    with pytest.raises(ProgramError) as raised:
        function.call(told("prices['IEF']"))
    assert str(raised.value).startswith("obedient.py:weights: raised KeyError: 'IEF'\nTraceback")
    assert 'obedient.py", line 6, in weights' in str(raised.value)
    assert "parity_pipeline" not in str(raised.value)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sys.exit(0)", r"called sys.exit\(0\) instead of returning"),
        ("result = None", "returned None, not a pandas DataFrame"),
        ("result = prices['SPY']", "returned a pandas.Series, not"),
        ("result = prices.to_numpy()", "returned a numpy.ndarray, not"),
        ("result = {'SPY': 1}", "returned a dict, not"),
    ],
)
def test_what_is_not_a_table_is_named(function, code, message):
    with pytest.raises(ProgramError, match=message):
        function.call(told(code))


def test_a_tool_runs_beside_the_function(function):
    source = (
        "def run(function, prices, scale):\n    return {'row': function(prices).to_numpy()[0] * scale, 'n': [None]}"
    )
    tool = run_file(str(write("tool.py", source).absolute()), "tool")
    result = function.apply(tool, told("pass"), scale=np.array([2, 3]))
    assert (result["row"].tolist(), result["n"]) == ([2, 3], [None])


def test_the_digest_is_of_the_source_file(function):
    assert function.digest == hashlib.sha256(OBEDIENT.encode()).hexdigest()


def test_one_worker_serves_every_call_and_copy_and_has_not_imported_this_project(named):
    named.start()
    served_by = pid(named, "assert 'parity_pipeline' not in sys.modules")
    with pytest.raises(ProgramError):
        named.call(told("1 / 0"))
    assert served_by == pid(pickle.loads(pickle.dumps(named))) != os.getpid()


def test_printing_and_reading_stdin_do_no_harm(named, capfd):
    noise = "print('x' * 3_000_000); os.write(2, b'\\xff'); ctypes.CDLL(None).puts(b'C'); assert not sys.stdin.read()"
    pd.testing.assert_frame_equal(named.call(told(noise)), CLOSES)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "code",
    [
        "open('calls.log', 'a').write('call'); open('calls.log').read()",
        "import tempfile\nwith tempfile.TemporaryDirectory() as folder: open(folder + '/cache', 'w').close()",
    ],
)
def test_the_functions_own_files_do_not_cost_it_its_worker(named, code):
    assert pid(named, code) == pid(named, code) == pid(named)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print('last words'); os._exit(0)", "exited with status 0 instead of returning\nIt last printed:\nlast words"),
        ("os.kill(os.getpid(), 9)", r"exited with status -9 \(Killed"),
        ("time.sleep(60)", "timed out after 0.2 s"),
    ],
)
def test_a_worker_that_ends_or_hangs_is_an_error_and_is_replaced(named, folder, code, message):
    before = pid(named)
    with pytest.raises(ProgramError, match=message):
        function_named("obedient.py:weights", folder, timeout=0.2 if "sleep" in code else 60).call(told(code))
    with pytest.raises(ProcessLookupError):
        os.kill(before, 0)
    assert pid(named) != before


def test_threads_get_their_own_results_from_a_bounded_number_of_workers(named, monkeypatch):
    pool.POOL.discard()
    monkeypatch.setattr(pool, "MAX_WORKERS", 2)

    def ask(number):
        return named.call(told(f"time.sleep(0.002); result = prices.assign(QQQ={number}, SPY=os.getpid())")).iloc[0]

    with ThreadPoolExecutor(6) as threads:
        rows = pd.DataFrame(threads.map(ask, range(60)))
    assert rows["QQQ"].tolist() == list(range(60))
    assert rows["SPY"].nunique() == 2


def test_neighbours_of_one_name_do_not_collide_and_nothing_is_left_beside_them():
    for side, scale in (("old", 2), ("new", 3)):
        write(f"{side}/helper.py", "SCALE = int(open('scale.txt').read())")
        write(f"{side}/scale.txt", str(scale))
        write(
            f"{side}/signal.py",  # also the name of a module that Python has loaded already
            """
            import helper
            def weights(prices): return prices * helper.SCALE
            if __name__ == "__main__": raise SystemExit
            """,
        )
    assert (first_weight("old/signal.py:weights"), first_weight("new/signal.py:weights")) == (2, 3)
    assert not list(Path().rglob("__pycache__"))


@pytest.mark.parametrize("name", ["desk/rules/trend.py:Model.weights", "desk.rules.trend:Model.weights"])
def test_a_function_may_be_in_a_package(name):
    write("desk/__init__.py", "SCALE = 2")
    write("desk/rules/__init__.py", "from .trend import Model")
    write("desk/rules/helper.py", "from desk import SCALE")
    source = write(
        "desk/rules/trend.py",
        """
        from .helper import SCALE
        class Model:
            weights = staticmethod(lambda prices: prices * SCALE)
        """,
    )
    assert first_weight(name) == 2
    assert function_named(name, Path()).digest == hashlib.sha256(source.read_bytes()).hexdigest()


def test_changed_code_data_and_environment_are_never_stale(monkeypatch):
    helper = write("helper.py", "SCALE = 2")
    py_compile.compile(str(helper))
    write("scale.txt", "1")
    write(
        "strategy.py",
        """
        import functools, os, pathlib
        try:
            from overrides import EXTRA
        except ImportError:
            EXTRA = 1
        read_once = functools.cache(lambda: int(pathlib.Path("scale.txt").read_text()))
        def weights(prices):
            import helper
            return prices * helper.SCALE * read_once() * EXTRA * int(os.environ.get("LEVERAGE", 1))
        """,
    )
    assert first_weight("strategy.py:weights") == 2
    before = helper.stat()
    helper.write_text("SCALE = 3")
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))  # so the .pyc file looks valid
    assert first_weight("strategy.py:weights") == 3
    write("scale.txt", "5")
    assert first_weight("strategy.py:weights") == 15
    write("overrides.py", "EXTRA = 7")
    assert first_weight("strategy.py:weights") == 105
    monkeypatch.setenv("LEVERAGE", "2")
    assert first_weight("strategy.py:weights") == 210


def test_an_upgraded_library_is_not_stale(monkeypatch):
    monkeypatch.syspath_prepend(write("env/site-packages/library.py", "SCALE = 2").parent.absolute())
    write("strategy.py", "import library\ndef weights(prices): return prices * library.SCALE")
    assert first_weight("strategy.py:weights") == 2
    write("env/site-packages/library.py", "SCALE = 30")
    time.sleep(1)
    assert first_weight("strategy.py:weights") == 30


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "there is no file .*strategy.py"),
        ("def weights(prices)\n", r"(?s)raised SyntaxError: .*strategy.py\", line 1"),
        ("def wieghts(prices): ...", "strategy.py has no `weights`. Its functions are: wieghts"),
    ],
)
def test_a_function_that_cannot_be_loaded_says_why(source, message):
    if source:
        write("strategy.py", source)
    with pytest.raises(ProgramError, match=message) as raised:
        first_weight("strategy.py:weights")
    assert "importlib" not in str(raised.value)


def test_an_unusable_python_says_why(monkeypatch):
    with pytest.raises(ProgramError, match=r"venv/bin/python: cannot be started: .*No such file"):
        first_weight("strategy.py:weights", python="venv/bin/python")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    write("bare", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"').chmod(0o755)
    with pytest.raises(ProgramError, match="cannot import pandas"):
        first_weight("strategy.py:weights", python="./bare")


@pytest.mark.parametrize("text", ["a.py:f", "my dir/a-1.py:Model.f", "a.b:f", "a:f", "a.py", "a.py:", "a.ipynb:f"])
def test_these_mean_a_function(text):
    assert is_function_name(text)


@pytest.mark.parametrize("text", ["a.csv", "us:SPY.csv", "run:one.csv.gz", "2024-01-01T10:00", "v04.json", "a/b:c"])
def test_these_mean_a_file(text):
    assert not is_function_name(text)


@pytest.mark.parametrize(
    ("text", "message"), [("a.py", "as in a.py:weights"), ("a.py:f()", "is named as in"), ("a.ipynb:f", "notebook")]
)
def test_an_incomplete_name_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        function_named(text, Path())


class Model:
    def weights(self, prices, top=1, table=None):
        return prices * top

    __call__ = weights


@pytest.mark.parametrize(
    ("callable_", "label"),
    [
        (Model().weights, "test_functions.py:Model.weights"),
        (Model(), "test_functions.py:Model"),
        (functools.partial(Model().weights, top=1, table=CLOSES), "test_functions.py:Model.weights(top=1, table=...)"),
        (lambda prices: prices, f"test_functions.py:<lambda>:{sys._getframe().f_lineno}"),
    ],
)
def test_a_callable_has_a_label_and_can_be_sent_to_dask(callable_, label):
    function = pickle.loads(cloudpickle.dumps(LocalFunction(callable_)))
    assert function.label == label
    pd.testing.assert_frame_equal(function.call(CLOSES), CLOSES)
