"""SHIM: released pickles name this module."""  # SHIM

from zengo.hmm.monitor import LegacyMonitor

Monitor = LegacyMonitor
