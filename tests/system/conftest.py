import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(scope="session")
def starved(tmp_path_factory):
    """One recording of the starved C example, for the tests that only read it."""
    from harness import EXAMPLES, record

    return record(tmp_path_factory.mktemp("starved"), EXAMPLES / "starved")
