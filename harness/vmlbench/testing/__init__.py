"""Tests that plugins can run on their own components. They need pytest."""

import pytest

pytest.register_assert_rewrite("vmlbench.testing.backends")

from vmlbench.testing.backends import BackendContract  # noqa: E402

__all__ = ["BackendContract"]
