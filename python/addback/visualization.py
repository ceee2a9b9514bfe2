"""`mx.visualization`: the long name of `mx.viz`."""

from addback.viz import plot_network, print_summary

__all__ = ["plot_network", "print_summary"]
