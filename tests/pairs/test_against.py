"""`check --against`: each new side as the settings named it then."""

import subprocess

import pytest

from parity_pipeline import InputError, check
from tests.support.build import PRICES, case, write, write_pair

CODE = "def half(prices):\n    return prices * 0 + 0.5\n\ndef third(prices):\n    return prices * 0 + 0.3\n"


def settings(new, more=""):
    write("parity.toml", f'prices = ["{PRICES}"]\n[pair.p]\nold = "f.py:half"\nnew = {new}\n{more}')


def commit():
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "Then")):
        subprocess.run([*git, *arguments], check=True, capture_output=True)


def test_a_change_in_the_settings_is_a_change():
    write("f.py", CODE)
    settings('"f.py:half"', 'symbols = ["SPY"]')
    commit()
    assert check(against="HEAD")
    settings('"f.py:third"', 'symbols = ["SPY"]')
    assert check(against="HEAD").verdict == "fail"
    settings('"f.py:half"', 'symbols = ["SPY", "IEF"]')
    assert check(against="HEAD")["p"].largest_gap.asset == "IEF"


def test_what_is_said_of_the_old_side_does_not_carry_over():
    write("new.csv", "date,SPY\n2024-01-31,1\n2024-02-29,1\n2024-03-28,1\n")
    settings('"new.csv"', 'changes = "old"')
    commit()
    write("new.csv", "date,SPY\n2024-01-31,1\n2024-02-15,1\n2024-03-28,1\n")
    assert check(against="HEAD")["p"].failed_checks == ["dates_agree"]


def test_a_folders_port_is_held_to_its_past_but_never_in_place_of_a_command():
    write_pair("pair", case("canonical"))
    commit()
    assert check("pair", PRICES, against="HEAD")
    write_pair("pair", case("wrong-period-199"))
    assert check("pair", PRICES, against="HEAD")["pair"].cause in ("feature", "late_start")
    write("parity.toml", '[engines.v04]\ncommand = ["true"]')
    with pytest.raises(InputError, match=r"cannot run \[engines.v04\]"):
        check("pair", PRICES, against="HEAD")
