"""What recurrent cells share. `F` is `mx.nd` or `mx.sym`."""
