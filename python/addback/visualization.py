"""`mx.visualization`: the long name of `mx.viz`."""

from addback.core.missing import explain_missing
from addback.viz import plot_network, print_summary

__all__ = ["plot_network", "print_summary"]


explain_missing(globals())
