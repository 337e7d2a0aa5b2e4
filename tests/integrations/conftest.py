from tests.own.conftest import cache  # noqa: F401
