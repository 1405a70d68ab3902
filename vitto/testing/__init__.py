"""Test plugins and policies on Vitto's real rules, with a hand-moved clock and no broker."""

from vitto.testing.driver import Driver

__all__ = ["Driver"]
