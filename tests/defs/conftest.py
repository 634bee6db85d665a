import dagster as dg
import pytest


@pytest.fixture
def instance(tmp_path_factory):
    with dg.DagsterInstance.ephemeral(str(tmp_path_factory.mktemp("home"))) as instance:
        yield instance
