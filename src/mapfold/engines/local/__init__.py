"""The engine that uses every core of this machine."""

from .engine import Local as Local
